"""Which entry systemd-boot starts. A trial copies that one."""

import subprocess

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.boot import editor, query, trial
from ansible_collections.fleetclock.timers.plugins.module_utils.boot.files import bls
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import boot_roots as roots
from tests.support.boot_roots import DISK, EFI_VARIABLE, build_running, efi_value


def host(folder, entries="a b c", conf="", version=260, files=None, extra=None, **variables):
    """Each entry's last argument is its name. With nothing else to go by, the highest name boots."""
    texts = {
        f"efi/loader/entries/{name}.conf": f"linux /{name}\n{(extra or {}).get(name, '')}\noptions {DISK} {name}\n"
        for name in entries.split()
    }
    variables["Info"] = f"systemd-boot {version}.1"
    efi = {EFI_VARIABLE.format(f"Loader{name}"): efi_value(value) for name, value in variables.items()}
    return build_running(folder, {"etc/a": "", "efi/loader/loader.conf": conf, **texts, **efi, **(files or {})})


CASES = {
    "preferred-over-default": ({"conf": "preferred a.conf\ndefault b.conf\n"}, "a"),
    "preferred-variable-over-default-variable": ({"EntryPreferred": "A.conf", "EntryDefault": "b.conf"}, "a"),
    "default-variable-over-preferred-setting": ({"conf": "preferred a.conf\n", "EntryDefault": "b.conf"}, "b"),
    "one-shot-over-preferred": ({"EntryPreferred": "a.conf", "EntryOneShot": "b.conf"}, "b"),
    "preferred-with-tries-left": ({"entries": "a+1-2 b c", "conf": "preferred a.conf\ndefault b.conf\n"}, "a+1-2"),
    "preferred-out-of-tries": ({"entries": "a+0-3 b c", "conf": "preferred a.conf\ndefault b.conf\n"}, "b"),
    "default-out-of-tries": ({"entries": "a+0-3 b", "conf": "default a*\n"}, "a+0-3"),
    "preferred-is-gone": ({"EntryPreferred": "gone.conf", "conf": "default a.conf\n"}, "a"),
    "preferred-before-260": ({"version": 259, "conf": "preferred a.conf\n", "EntryPreferred": "b.conf"}, "c"),
    "saved": ({"conf": "default @Saved\n", "EntryLastBooted": "a.conf"}, "a"),
    "pattern-without-ending": ({"conf": "default a\n"}, "c"),
    "pattern-without-ending-before-245": ({"version": 241, "conf": "default a\n"}, "a"),
    "ending-counts-in-the-order": ({"entries": "arch arch-lts"}, "arch"),
    "case-does-not-count": ({"entries": "a B"}, "B"),
    "sort-key-first": ({"extra": {"a": "sort-key z"}}, "a"),
    "last-version-line": ({"extra": {"a": "sort-key z\nversion 1\nversion 3", "b": "sort-key z\nversion 2"}}, "a"),
    "reserved-name": ({"entries": "a auto-b"}, "a"),
    "kernel-is-missing": ({"files": {"efi/a": "", "efi/b": ""}}, "b"),
    "other-architecture": (
        {
            "extra": {"c": "architecture AA64", "b": "architecture X64"},
            "files": {"efi/EFI/systemd/systemd-bootx64.efi": ""},
        },
        "b",
    ),
    "settings-off-the-esp": ({"files": {"boot/loader/loader.conf": "default a.conf\n"}}, "c"),
}


@pytest.mark.parametrize(("state", "name"), CASES.values(), ids=CASES)
def test_the_default_is_the_loaders(tmp_path, state, name):
    assert query.next_boot(host(tmp_path, **state)).cmdline == f"{DISK} {name}"


def test_a_trial_boots_the_preferred_kernel(tmp_path):
    root = host(tmp_path, EntryPreferred="a.conf")
    editor.apply(root, trial.plan_arm(root, "tsc"))
    assert "linux /a\n" in root.read("/efi/loader/entries/-fleetclock-trial.conf")
    roots.spend_one_shot(tmp_path)
    assert query.next_boot(root).cmdline == f"{DISK} a"


@pytest.mark.parametrize(
    ("state", "cause"),
    [
        ({"EntryPreferred": "u.efi", "conf": "default a.conf\n", "files": {"efi/EFI/Linux/u+2.efi": ""}}, "unified"),
        ({"conf": "default auto-windows\n"}, "auto-windows"),
    ],
)
def test_a_choice_of_something_else_is_not_passed_over(tmp_path, state, cause):
    assert cause in query.next_boot(host(tmp_path, **state)).problem


@pytest.mark.parametrize("state", [{"entries": "a+0-3"}, {"conf": "preferred *trial*\n"}])
def test_no_trial_is_armed_that_a_power_cycle_would_boot_again(tmp_path, state):
    assert "trial entry" in trial.one_shot_obstacle(host(tmp_path, **state))


PARTS = st.sampled_from(["1", "2", "10", "rc", "a", "rc1"])
VERSIONS = st.builds(
    lambda first, rest: first + "".join(map("".join, rest)),
    PARTS,
    st.lists(st.tuples(st.sampled_from(".-~^"), PARTS), max_size=2),
)


@settings(max_examples=40)
@given(VERSIONS, st.sampled_from(["", ".1", "-1", "~1", "^1", "a"]), st.sampled_from(["", ".conf", "-a", "~a", "^a"]))
def test_versions_are_ordered_as_systemd_orders_them(stem, one, other):
    left, right = stem + one, stem + other
    ours = "lt" if bls.version_key(left) < bls.version_key(right) else "ge"
    assert subprocess.run(["systemd-analyze", "compare-versions", left, ours, right]).returncode == 0
