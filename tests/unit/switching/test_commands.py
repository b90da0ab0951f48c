"""What a failing command of the operator's tells, and what it keeps to itself."""

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.errors import FleetclockError
from ansible_collections.fleetclock.timers.plugins.module_utils.switching.commands import Command
from ansible_collections.fleetclock.timers.plugins.module_utils.system.program_output import gist
from hypothesis import given
from hypothesis import strategies as st


def failure(text, **options):
    with pytest.raises(FleetclockError) as raised:
        Command(text, timeout=30, **options).require("It")
    return str(raised.value)


@pytest.mark.parametrize("secret", ["swordfish", "Zq8xK2mPv7Lw"])
@pytest.mark.parametrize(
    "text",
    [
        "set -x; false --password SECRET",
        "set -x; false $(cat secret)",
        "exec 2>&1; set -x; false $(cat secret)",
        "PS4='at '; set -x; false $(cat secret)",
        'set -x; false "$(echo; cat secret)"',
        "bash -c 'set -v\nfalse SECRET\n'",
        "sh -x script",
        "bash -x script 2>&1",
        "SECRET",
        "$(cat secret)",
        "bash -c '$(cat secret)'",
        "bash -c 'if SECRET ) then'",
        "[ $(cat secret) -eq 1 ]",
        "ls /no/SECRET",
        'ls "$INHERITED"',
        'echo "no login with $INHERITED"; false',
        "echo SECRET | cat; false",
        "f() { echo denied to ${1#-p}; false; }; f -pSECRET",
    ],
)
def test_a_secret_stays_out_of_the_message(tmp_path, monkeypatch, text, secret):
    (tmp_path / "secret").write_text(secret)
    (tmp_path / "script").write_text(f"false {secret}\n")
    monkeypatch.setenv("INHERITED", secret)
    message = failure(text.replace("SECRET", secret), folder=str(tmp_path))
    assert message.startswith("It failed: exit status ")
    assert secret not in message


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("sh script", "exit status 3 (db1 lags by 93 s)"),
        ("set -x; sh script", "exit status 3 (db1 lags by 93 s)"),
        ("false || { echo 'the replica is behind' >&2; exit 1; }", "exit status 1 (the replica is behind)"),
        ("no-such-program", "exit status 127 (not found)"),
        ("./script", "exit status 126 (Permission denied)"),
        ("set -x; cat /no/such", "exit status 1 (No such file or directory)"),
        ("if then", "exit status 2 (Syntax error)"),
    ],
)
def test_the_operator_gets_a_reason(tmp_path, text, reason):
    (tmp_path / "script").write_text("echo db1 lags by 93 s; exit 3\n")
    assert failure(text, folder=str(tmp_path), environment=(("LC_ALL", "C"),)) == f"It failed: {reason}."


def test_a_command_gets_its_folder_and_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("OURS", "kept")
    name = "db1; touch $(hostile)"
    Command('echo "$OURS $NAME" > seen', 30, environment=(("NAME", name),), folder=str(tmp_path)).require("It")
    assert (tmp_path / "seen").read_text() == f"kept {name}\n"
    assert f"could not be started in {tmp_path}/gone: No such" in failure("true", folder=f"{tmp_path}/gone")


@given(
    secret=st.from_regex(r"[a-zA-Z0-9][!#-&(-\[\]-~]{4,20}[a-zA-Z0-9]", fullmatch=True), quote=st.sampled_from("'\" ")
)
def test_no_word_of_the_command_is_repeated(secret, quote):
    assert gist(f"> no {quote}{secret}{quote}: ok", f"login -p'{secret}'").replace("*** ", "") == "no ok"


@given(token=st.from_regex(r"[A-Za-z0-9]{6}[0-9][A-Z][A-Za-z0-9+/]{8,40}=?", fullmatch=True))
def test_a_token_from_elsewhere_is_masked_by_its_shape(token):
    assert gist(f"Authorization: Bearer {token} was refused") == "Authorization: Bearer *** was refused"
