"""Settings that are valid sh, and on which GRUB's generator stops all the same. dash is the judge."""

import subprocess

import pytest

from tests.support.audits import finding
from tests.support.boot_roots import Link, build, debian, tune
from tests.support.machines import audited, build_machine

NORMAL = "GRUB_CMDLINE_LINUX_DEFAULT"


@pytest.mark.parametrize(
    "line",
    [
        f"{NORMAL}=quiet secret",
        f"{NORMAL}=\u201cquiet secret\u201d",
        f'{NORMAL} = "secret"',
        f'{NORMAL}+=" secret"',
        "source /etc/os-release",
        ". /etc/secret",
        "false",
        "[ -f /secret ] && GRUB_TIMEOUT=2",
        "[ -f /secret ] && GRUB_TIMEOUT=2\nGRUB_DEFAULT=0",
        "if [ -f /secret ]; then true && GRUB_TIMEOUT=2; fi",
        "if [ -f /secret ]; then . /secret; fi",
        "false || true",
        f"{NORMAL}=quiet secret=1",
        "LC_ALL=C true",
        ". /etc/os-release",
    ],
)
def test_tune_warns_just_where_sh_stops(tmp_path, line):
    root = build(tmp_path, {**debian(settings=f"GRUB_TIMEOUT=1\n{line}\n"), "bin/sh": Link("dash")})
    by_dash = subprocess.run(["dash", "-ec", f". {tmp_path}/etc/default/grub; true"], capture_output=True)

    notes = " ".join(tune(root).notes)

    assert ("line 2 of /etc/default/grub" in notes) == (by_dash.returncode != 0)
    assert "secret" not in notes


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (f"{NORMAL}=quiet splash", "line 1 of /etc/default/grub has a space outside quotes"),
        (f'{NORMAL}="quiet', "cannot be parsed"),
        (f'{NORMAL}="$(cat /etc/arguments)"', "Only running /etc/default/grub"),
    ],
)
def test_the_audit_says_that_it_cannot_foresee_later_kernels(tmp_path, settings, words):
    build_machine(tmp_path, "metal", "tsc hpet")
    build(tmp_path, {"etc/default/grub": f"{settings}\n"})

    found = finding(audited(tmp_path), "audit-incomplete")

    assert "later kernels" in found["message"] and words in found["evidence"]
