"""The words of printed commands. tests/integration/fleet/test_pasted_commands.py gives them to a shell."""

import json
import shlex
from pathlib import Path

import pytest
from ansible.parsing.dataloader import DataLoader
from ansible.parsing.splitter import parse_kv
from ansible_collections.fleetclock.timers.plugins.plugin_utils.commands import Invocation
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runs.run_folder import RunFolder
from hypothesis import given
from hypothesis import strategies as st

from tests.support.playbooks import ROOT

LIST = Path("r/todo/l.txt")
LIMIT = "--limit @r/todo/l.txt"


@pytest.fixture(autouse=True, scope="module")
def in_the_clone():
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(ROOT)
        for name in ("ANSIBLE_CONFIG", "ANSIBLE_INVENTORY", "AWS_PROFILE"):
            patch.delenv(name, raising=False)
        yield


def typed(line):
    return Invocation.typed(shlex.split(line))


def every_kind(invocation):
    return [invocation.again(), invocation.again(LIST), invocation.revert(LIST), invocation.tune(LIST)]


@pytest.mark.parametrize(
    ("line", "again"),
    [
        ("site.yml -vCDldb --tags clock", "-v --limit db -t clock site.yml"),
        ("site.yml --che --dif --lim=db --skip-t x --step", "--limit db --skip-tags x --step site.yml"),
        ("site.yml -e 'clocksource_write_off=db1 clocksource_name=tsc'", "-e clocksource_name=tsc site.yml"),
        ("site.yml -e timer_results_run_id=first -e @a.yml", "-e @a.yml site.yml"),
        ("site.yml --inventory=-odd", "--inventory=-odd site.yml"),
        ("site.yml --ssh-common-args '-o ProxyJump=gate'", "'--ssh-common-args=-o ProxyJump=gate' site.yml"),
    ],
)
def test_again_is_the_same_command_for_real(line, again):
    assert typed(line).again() == (f"ansible-playbook {again}", "")


@pytest.mark.parametrize(
    ("line", "back"),
    [
        ("playbooks/tune.yml -i h -l db", "-i h playbooks/revert.yml"),
        ("fleetclock.timers.tune --limit=db --tags all", "fleetclock.timers.revert"),
        ("site.yml -vldb -t clock", "-v -t clock site.yml -e clocksource_state=absent"),
        ("mine/playbooks/tune.yml", "mine/playbooks/tune.yml -e clocksource_state=absent"),
        ("playbooks/tune.yml mine.yml", "playbooks/tune.yml mine.yml -e clocksource_state=absent"),
        (
            "playbooks/tune.yml -e 'clocksource_max_hosts=5 clocksource_failure_domain=rack' "
            "-e clocksource_window_minutes=9 -e clocksource_state=present",
            "-e clocksource_failure_domain=rack playbooks/revert.yml",
        ),
    ],
)
def test_the_way_back_keeps_the_safeguards_and_no_window(line, back):
    assert typed(line).revert(LIST).line == f"ansible-playbook {back} {LIMIT}"


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ("-l db -t all -vv --check -e timer_bench_sample=5", ""),
        ("-e 'clocksource_name=hpet clocksource_force=true'", "-e clocksource_name=hpet"),
        ("-e timer_results_acknowledgements=ok.yml", "-e timer_results_acknowledgements=ok.yml"),
        ("-e clocksource_reboot=yes -e clocksource_batch_max=2", "-e clocksource_batch_max=2"),
        ("-e '{\"clocksource_reboot\": false}'", "-e '{\"clocksource_reboot\": false}'"),
        ("-e timer_results_influxdb_token=hunter2 -Ku me", "-K -u me"),
    ],
)
def test_tune_gets_the_desired_state_and_no_permission(options, kept):
    printed = typed(f"playbooks/audit.yml {options}").tune(LIST)
    assert printed == (" ".join(f"ansible-playbook {kept} playbooks/tune.yml {LIMIT}".split()), "")


def test_tune_says_that_it_leaves_the_users_playbook_behind():
    printed = typed("site.yml -t audit").tune(LIST)
    assert printed.line == f"ansible-playbook fleetclock.timers.tune {LIMIT}"
    assert "site.yml" in printed.note


@pytest.mark.parametrize(
    "options",
    [
        "-e ansible_become_password=hunter2",
        "-e anything=hunter2",
        "-ve 'clocksource_name=tsc clocksource_health_command=\"check hunter2\"'",
        "-e 'clocksource_health_command=check --token env=hunter2'",
        '--extra-vars=\'{"db": {"password": "hunter2"}}\'',
        "-e'{hunter2'",
        "-e '{\"hunter2 x\": 1}'",
        "--ssh-common-args '-o ProxyCommand=hunter2'",
        "--scp-e='-o setenv=hunter2'",
        "-e \"ansible_ssh_common_args='-o ProxyCommand=hunter2'\"",
    ],
)
def test_what_may_be_secret_is_neither_shown_nor_stored_nor_dropped_in_silence(options, tmp_path):
    invocation = typed(f"playbooks/tune.yml {options}")
    for line, note in every_kind(invocation):
        assert "hunter2" not in line + note
        assert " -e @AS_BEFORE " in line and "Replace -e @AS_BEFORE" in note
    invocation.save(RunFolder(tmp_path))
    assert ["hunter2" in path.read_text() for path in tmp_path.iterdir()] == [False]


def test_an_address_is_shown_unless_it_can_hold_a_password():
    invocation = typed("playbooks/audit.yml -e timer_results_influxdb_url=http://me:hunter2@db -k")
    bucket = {"timer_results_s3_url": "s3://runs", "timer_results_s3_endpoint": "http://me:hunter2@s3"}
    printed = invocation.on_results("sync", bucket)
    assert printed.line == "ansible-playbook -e @AS_BEFORE playbooks/sync.yml -e timer_results_s3_url=s3://runs"
    assert "timer_results_s3_endpoint, timer_results_influxdb_url" in printed.note


def test_the_harmless_part_of_a_mixed_option_stays():
    printed = typed("site.yml -e 'a=1 secret=x pin=123 clocksource_name=tsc'").again()
    assert printed.line == "ansible-playbook -e a=1 -e clocksource_name=tsc -e @AS_BEFORE site.yml"
    assert "for secret, pin," in printed.note


@given(st.text(min_size=1).filter(lambda path: not path.startswith("-")))
def test_the_shell_reads_the_command_as_it_was_typed(inventory):
    words = ["-i", inventory, "-e", "clocksource_name=tsc", "-e", "@choice.yml", "playbooks/tune.yml"]
    assert shlex.split(Invocation.typed(words).again().line) == ["ansible-playbook", *words]


@given(st.text() | st.lists(st.text(), max_size=3))
def test_ansible_reads_an_added_variable_as_it_was_given(value):
    line = typed("site.yml").again(variables={"clocksource_write_off": value}).line
    text = shlex.split(line)[-1]
    read = DataLoader().load(text) if text.startswith("{") else parse_kv(text)
    assert line.isprintable() and read == {"clocksource_write_off": value}


def test_a_fleet_that_the_environment_chose_is_chosen_again(monkeypatch):
    monkeypatch.setenv("ANSIBLE_INVENTORY", "my staging")
    assert typed("site.yml").again().line == "ANSIBLE_INVENTORY='my staging' ansible-playbook site.yml"


def test_a_run_gives_the_same_commands_and_says_where_to_paste_them(tmp_path, monkeypatch):
    invocation, folder = typed("site.yml -i h -e a=1 -e b=hunter2 -l db"), RunFolder(tmp_path)
    invocation.save(folder)
    assert every_kind(Invocation.of_run(folder, at_terminal=True)) == every_kind(invocation)
    assert Invocation.of_run(folder).again().note.startswith(f"Run it in {ROOT}. ")
    monkeypatch.chdir(tmp_path)
    assert Invocation.of_run(folder, at_terminal=True).again().note.startswith(f"Run it in {ROOT}. ")


def test_a_run_of_the_first_release_still_gives_its_command(tmp_path):
    options = ["-i", "hosts", "-K", "--ssh-extra-args=AS_BEFORE", "-e", "timer_results_dir=r", "-e", "@AS_BEFORE"]
    way_in = {"folder": "/ops", "tune": "playbooks/tune.yml", "options": options}
    (tmp_path / ".way-in.json").write_text(json.dumps(way_in))
    printed = Invocation.of_run(RunFolder(tmp_path)).tune(Path("/ops") / LIST)
    expected = f"ansible-playbook -i hosts -K -e timer_results_dir=r -e @AS_BEFORE playbooks/tune.yml {LIMIT}"
    assert printed.line == expected and printed.note.startswith("Run it in /ops.")


@pytest.mark.parametrize("content", [None, "", "[]", '{"version": 1}', '{"version": 2, "new": true}'])
def test_a_run_with_no_usable_command_asks_for_the_inventory(content, tmp_path):
    if content is not None:
        (tmp_path / ".invocation.json").write_text(content)
    for line, note in every_kind(Invocation.of_run(RunFolder(tmp_path))):
        assert "-i YOUR_INVENTORY" in line and "safeguards" in note
