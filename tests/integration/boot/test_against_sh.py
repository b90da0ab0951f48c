"""For generated GRUB settings, the shell itself says what the edit did."""

import subprocess
import tempfile
from unittest import mock

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.errors import FleetclockError
from hypothesis import given
from hypothesis import strategies as st

from tests.support import boot_roots as roots

ARGUMENTS = ["quiet", "console=ttyS0,115200", "a.b=c", "clocksource=hpet", "clocksource=tsc", "clock=pit"]
VARIABLES = ["GRUB_CMDLINE_LINUX_DEFAULT"] * 3 + [
    "GRUB_CMDLINE_LINUX",
    "GRUB_CMDLINE_LINUX_XEN_REPLACE",
    "GRUB_CMDLINE_LINUX_XEN_REPLACE_DEFAULT",
    "EXTRA",
]
KNOWABLE = [
    'VAR="ARGS"',
    "VAR='ARGS' # it's \"so\"",
    '  export VAR="ARGS"',
    'VAR="$VAR ARGS"',
    'VAR="ARGS ${VAR}"; GRUB_TIMEOUT=1',
    'VAR="${VAR:+$VAR }ARGS"',
    'VAR="${VAR:-ARGS}"',
    'VAR="${VAR#quiet} ARGS"',
    'VAR="$EXTRA \\\n  ARGS"',
    "VAR=\"ARGS\"' x'\\ y",
    'VAR="ARGS" true',
    '#VAR="ARGS',
    "unset VAR",
    "",
    "GRUB_DISTRIBUTOR=`false 2> /dev/null || echo Debian`",
    "cat <<END\nVAR='ARGS\nEND",
]
UNKNOWABLE = [
    'VAR="$(echo "ARGS")"',
    'VAR="$VAR `echo ARGS`"',
    'if [ -n "$EXTRA" ]; then\n  VAR="ARGS"\nfi',
    'true && VAR="ARGS"',
    'true || VAR="ARGS"',
    'case "$EXTRA" in\n  *quiet*) VAR="ARGS" ;;\n  (*) : ;;\nesac',
    'for word in ARGS; do VAR="$VAR $word"; done',
    'unused() {\n  VAR="ARGS"\n}',
    '(VAR="ARGS")',
    "eval 'VAR=\"ARGS\"'",
]


@pytest.fixture(autouse=True, scope="module")
def _no_waiting_for_the_disk():
    with mock.patch("os.fsync"):
        yield


def settings_files(statements, arguments):
    statement = st.builds(
        lambda form, variable, words: form.replace("VAR", variable).replace("ARGS", " ".join(words)),
        st.sampled_from(statements),
        st.sampled_from(VARIABLES),
        st.lists(st.sampled_from(arguments), max_size=4),
    )
    text = st.builds(
        lambda lines, end: "\n".join(lines) + end, st.lists(statement, max_size=5), st.sampled_from(["", "\n"])
    )
    names = st.sampled_from([f"etc/default/grub.d/{name}.cfg" for name in ("50-cloud", "Vendor", "zz-last")])
    with_drop_ins = st.builds(
        lambda main, more: {**roots.debian(settings=main), **more}, text, st.dictionaries(names, text, max_size=2)
    )
    return with_drop_ins | text.map(roots.suse)


def check_edit(files, may_refuse, shell="sh"):
    with tempfile.TemporaryDirectory() as folder:
        root = roots.build(folder, files)
        original, before = roots.snapshot(folder), roots.settings_by_sh(folder, shell)
        try:
            roots.tune(root, backups=False)
        except FleetclockError:
            if not may_refuse:
                raise
        else:
            for old, new in zip(before, roots.settings_by_sh(folder, shell)):
                roots.assert_differs_by_our_argument(old, new)
            assert not roots.tune(root).changed
            roots.revert(root)
        assert roots.snapshot(folder) == original


@pytest.mark.parametrize("shell", ["sh", "bash"])
@given(settings_files(KNOWABLE + UNKNOWABLE, ARGUMENTS))
def test_valid_settings_are_never_refused_and_differ_by_our_argument_alone(shell, files):
    check_edit(files, may_refuse=False, shell=shell)


@given(settings_files(KNOWABLE + UNKNOWABLE[2:], [*ARGUMENTS, "--"]))
def test_with_arguments_for_init_the_edit_is_right_or_refused(files):
    check_edit(files, may_refuse=True)


@given(st.lists(st.sampled_from([*"\"'\\#\n ", "A=", "x", "${A}", '"$A"'])).map("".join))
def test_what_sh_cannot_parse_is_never_edited(text):
    if subprocess.run(["sh", "-n"], input=text.encode(), capture_output=True).returncode:
        with tempfile.TemporaryDirectory() as folder, pytest.raises(FleetclockError, match="cannot be parsed"):
            roots.tune(roots.build(folder, roots.suse(text)))
