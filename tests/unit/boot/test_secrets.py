"""The mask of kernel arguments, and the diffs and refusals that quote boot files."""

import json
import re

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.advice.situation import DISABLE_TSC
from ansible_collections.fleetclock.timers.plugins.module_utils.audit.gather import boot_facts
from ansible_collections.fleetclock.timers.plugins.module_utils.boot import editor, trial, unit
from ansible_collections.fleetclock.timers.plugins.module_utils.boot.files.plan import FileEdit, Plan
from ansible_collections.fleetclock.timers.plugins.module_utils.errors import FleetclockError
from ansible_collections.fleetclock.timers.plugins.module_utils.kernel import cmdline
from ansible_collections.fleetclock.timers.plugins.module_utils.kernel.masking import masked
from ansible_collections.fleetclock.timers.plugins.plugin_utils.findings.rules.arguments import ARGUMENTS
from hypothesis import given
from hypothesis import strategies as st

from tests.support import boot_roots as roots
from tests.support.boot_roots import DISK, build, build_running, tune

FORMS = (
    "{}",
    "rootpw={}",
    "rd.iscsi.password={}",
    "rootflags=name=a,secret={}",
    "systemd.setenv=API_KEY={}",
    'ssh_passwd="a {} b"',
    '"pw=a {0}=b {0}"',
    "pw='a {0}=b {0}'",
    "pw=a\\ {}=b",
    "inst.ks=https://user:{}@boot/ks",
    "ds=nocloud;s=https://boot/{}/",
    "root=iscsi:user:{}@10.0.0.1::::iqn",
    "root=live:http://boot/{}/image",
    "console=ttyS0,pw={}",
    "https://boot/{}?a=b",
    "--token {}",
)
SECRETS = st.from_regex(r"[a-z]?zq[a-zA-Z0-9+_.-]{4,20}", fullmatch=True)
JUDGED = [name + "some" * name.endswith("=") for row in ARGUMENTS for name in row.names]
JUDGED += [*DISABLE_TSC, "tsc=watchdog", "hpet=disable", "clock=pmtmr", 'clocksource="xen"', "clocksource=tsc", "--"]
HARMLESS = st.lists(st.sampled_from([*JUDGED, "root=UUID=1-2", "BOOT_IMAGE=(hd0,gpt2)/vmlinuz-6.1", "ro"]), max_size=5)
ANY_LINE = st.lists(st.sampled_from([*JUDGED, *"\"' =\\\t#é", " ", " ", "pw"]), max_size=14).map("".join)


@given(SECRETS, st.sampled_from(FORMS), HARMLESS, HARMLESS)
def test_a_secret_goes_and_what_is_judged_stays(secret, form, first, last):
    shown = masked(" ".join([*first, form.format(secret), *last]))
    assert "zq" not in shown
    assert [word for word in shown.split() if "***" not in word] == [*first, *last]


@given(ANY_LINE)
def test_the_mask_keeps_each_word_in_its_place_and_may_be_repeated(line):
    shown = masked(line)
    assert masked(shown) == shown
    assert len(cmdline.words(shown)) == len(cmdline.words(line))
    assert len(cmdline.arguments(shown)) == len(cmdline.arguments(line))


@given(
    SECRETS,
    st.sampled_from(FORMS),
    st.sampled_from(
        [
            "\tlinux /vmlinuz ro {} ARG",
            "options {} ARG",
            "  APPEND {} ARG",
            "kernelopts=ro {} ARG",
            'set kernelopts="{} ARG"',
            'GRUB_CMDLINE_LINUX="$GRUB_CMDLINE_LINUX {} ARG" # added by fleetclock',
            "password root {}; linux /vmlinuz ARG",
            "linux /vmlinuz ARG # {}",
        ]
    ),
)
def test_a_changed_line_shows_our_argument_and_no_secret(secret, form, line):
    line = line.format(form.format(secret))
    around = f"password_pbkdf2 root {secret}\nMENU PASSWD {secret}\n{{}}\nTOKEN={secret}\n"
    before, after = (around.format(line.replace(" ARG", ours)) for ours in ("", " clocksource=tsc"))
    [diff] = Plan([FileEdit("/boot/menu", before, after)]).diff()
    assert "zq" not in json.dumps(diff)
    assert (diff["before"].count("clocksource=tsc"), diff["after"].count("clocksource=tsc")) == (0, 1)
    assert diff["after"].startswith("[2 lines unchanged]\n") and diff["after"].endswith("\n[1 line unchanged]\n")


@pytest.mark.parametrize("files", roots.EDITABLE.values(), ids=roots.EDITABLE)
def test_every_setup_shows_the_exact_change_and_no_secret(tmp_path, files):
    def planted(text):
        if not isinstance(text, str):
            return text
        text = text.replace(DISK, f"{DISK} rootpw=zq1")
        return text[:1024] if text.startswith("# GRUB Environment Block") else text

    root = build(tmp_path, {name: planted(text) for name, text in files.items()})
    there = editor.plan_persist(root, "tsc", "cmdline")
    editor.apply(root, there)
    for plan in (there, editor.plan_revert(root)):
        assert plan.changes and "zq1" not in json.dumps(plan.diff())
        for change, diff in zip(plan.changes, plan.diff(), strict=True):
            added = (change.after or "").count("clocksource=tsc") - (change.before or "").count("clocksource=tsc")
            assert diff["after"].count("clocksource=tsc") - diff["before"].count("clocksource=tsc") == added
            assert "[with " not in diff["before"] + diff["after"]


def test_a_trial_entry_that_is_taken_out_is_masked(tmp_path):
    files = roots.debian("quiet rootpw=zq1")
    files["boot/grub/grub.cfg"] = re.sub(
        r"(?m)^\s*linux\s", r"\tcryptomount -p zq2 -a\n\g<0>", files["boot/grub/grub.cfg"]
    )
    root = build_running(tmp_path, files)
    editor.apply(root, trial.plan_arm(root, "hpet", False))
    shown = json.dumps(editor.plan_revert(root).diff())
    assert "fleetclock.trial=hpet clocksource=hpet" in shown and "next_entry=fleetclock-trial" in shown
    assert "zq" not in shown


def test_what_someone_added_to_our_unit_is_not_shown(tmp_path):
    root = build(tmp_path, roots.debian())
    tune(root, "xen", "unit")
    with open(root.outside(unit.PATH), "a") as file:
        file.write("Environment=TOKEN=zq1\n")
    [diff] = editor.plan_persist(root, "tsc", "unit").diff()
    assert "CLOCKSOURCE=xen" in diff["before"] and "CLOCKSOURCE=tsc" in diff["after"]
    assert "zq1" not in json.dumps([diff, editor.plan_revert(root).diff()])


def test_a_refusal_masks_the_line_that_it_quotes(tmp_path):
    files = {**roots.SYSTEMD_BOOT, roots.bls_path("6.9"): roots.bls_entry("6.9", f'{DISK} rootpw=zq1 a="b')}
    with pytest.raises(FleetclockError, match=re.escape(f"would not take effect in '{DISK} rootpw=*** a=***'")):
        tune(build(tmp_path, files))


def test_a_refusal_masks_the_running_root(tmp_path):
    root = build_running(tmp_path, roots.debian(), cmdline="BOOT_IMAGE=/vmlinuz-6.6 root=live:http://boot/zq1/image")
    with pytest.raises(FleetclockError, match=re.escape("the running kernel's root=***.")):
        tune(root)


def test_an_open_quote_does_not_carry_the_line_into_the_audit(tmp_path):
    files = {**roots.SYSTEMD_BOOT, roots.bls_path("6.9"): roots.bls_entry("6.9", f'{DISK} clocksource="tsc rootpw=zq1')}
    boot = boot_facts(build(tmp_path, files))["next_boot"]
    assert boot["arguments"] == ["clocksource=***"]
    assert "zq1" not in json.dumps(boot)
