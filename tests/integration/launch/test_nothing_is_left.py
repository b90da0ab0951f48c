"""Whatever stops a launch, nothing is left, or else the next run removes it. Others' instances are never touched."""

import os
import signal
import subprocess

import pytest

from tests.support.ec2 import error
from tests.support.fake_hosts import said, wait_until
from tests.support.playbooks import ROOT, environment, playbook_command, run_playbook

# Those of a launch of one instance, beside one stranger. The first test holds the list to the code.
CALLS = [
    *("DescribeInstances", "DescribeKeyPairs"),
    *("DescribeImages", "DescribeSubnets", "DescribeInstanceTypeOfferings", "DescribeInstanceTypes"),
    *("ImportKeyPair", "RunInstances", "DescribeInstances"),
    *("DeleteKeyPair", "TerminateInstances", "DescribeInstances", "DescribeKeyPairs"),
]
LAUNCH, TERMINATE = (CALLS.index(action) + 1 for action in ("RunInstances", "TerminateInstances"))
NUMBERS = range(1, len(CALLS) + 1)
CHANGING = [number for number, action in enumerate(CALLS, 1) if not action.startswith("Describe")]


def each_call(*, quick=(), among=NUMBERS):
    """All but the `quick` ones are slow tests."""
    cases = []
    for number in among:
        marks = () if number in quick else pytest.mark.slow
        cases.append(pytest.param(number, id=f"{number}-{CALLS[number - 1]}", marks=marks))
    return pytest.mark.parametrize("at", cases)


@pytest.fixture
def strangers(cloud):
    """Also makes instances that are dropped at once, which takes the same calls and less time."""
    cloud.prepare = lambda host, request: host.write("lacks-systemd", "yes")
    return cloud.add_strangers()


def launch(cloud, **variables):
    return run_playbook("launch", env=cloud.environment(), **cloud.variables(**variables))


def start(cloud):
    command = playbook_command("launch", **cloud.variables())
    settings = environment(**cloud.environment())
    return subprocess.Popen(command, cwd=ROOT, env=settings, stdin=subprocess.DEVNULL, start_new_session=True)


def assert_the_next_run_removes_the_rest(cloud, strangers):
    cloud.before = cloud.after = lambda number, call: None
    if left := cloud.left() - strangers:
        cloud.let_all_expire()
        done = run_playbook("sweep", env=cloud.environment())
        assert done.returncode == 0 and all(name in done.stdout for name in left), done.stdout
    assert cloud.left() == strangers


def test_a_launch_first_removes_what_a_dead_controller_left(cloud, strangers, kill_controller):
    cloud.after = lambda number, call: kill_controller() if number == LAUNCH else None
    assert start(cloud).wait(120) == -signal.SIGKILL
    left = cloud.left() - strangers
    cloud.let_all_expire()
    checked = run_playbook("sweep", "--check", env=cloud.environment())
    assert checked.stdout.count("Would remove") == len(left) == 2 and cloud.left() == strangers | left

    done = launch(cloud, timer_results_run_id="next")
    assert all(name in done.stdout for name in left) and cloud.left() == strangers
    assert [call.action for call in cloud.calls[:LAUNCH]] == CALLS[:LAUNCH]
    assert [call.action for call in cloud.calls[LAUNCH - len(CALLS) :]] == CALLS[LAUNCH:]


@each_call()
def test_a_call_that_is_throttled_once_changes_nothing(at, cloud, strangers):
    cloud.before = lambda number, call: error("RequestLimitExceeded", 503) if number == at else None
    assert "does not run systemd" in said(launch(cloud))
    assert [call.action for call in cloud.calls] == [*CALLS[:at], *CALLS[at - 1 :]]
    assert cloud.left() == strangers


@each_call(among=CHANGING)
def test_a_call_whose_answer_is_lost_changes_nothing(at, cloud, strangers):
    cloud.after = lambda number, call: error("InternalError", 500) if number == at else None
    launch(cloud)
    assert len({request["ClientToken"] for request in cloud.requests("RunInstances")}) == 1
    assert len(cloud.calls) == len(CALLS) + 1 and cloud.left() == strangers


@each_call(quick=[TERMINATE])
def test_a_call_that_is_refused_once_is_reported(at, cloud, strangers):
    cloud.before = lambda number, call: error("UnauthorizedOperation", 403) if number == at else None
    done = launch(cloud)
    assert done.returncode == 2 and f"when calling the {CALLS[at - 1]} operation" in said(done), done.stdout
    wait_until(lambda: cloud.left() == strangers)


@each_call()
def test_a_controller_that_dies_at_any_call(at, cloud, strangers, kill_controller):
    cloud.after = lambda number, call: kill_controller() if number == at else None
    assert start(cloud).wait(120) == -signal.SIGKILL
    assert_the_next_run_removes_the_rest(cloud, strangers)


@each_call(quick=[LAUNCH], among=range(LAUNCH - 1, TERMINATE + 1))
def test_ctrl_c_leaves_nothing(at, cloud, strangers, tmp_path):
    def interrupt(number, call):
        if number == at:
            os.killpg(playbook.pid, signal.SIGINT)
            statuses.append(playbook.wait(60))

    cloud.after, statuses = interrupt, []
    playbook = start(cloud)
    playbook.wait(120)
    wait_until(lambda: cloud.left() == strangers and not list(tmp_path.glob("fleetclock-*")))
    wait_until(lambda: statuses == [99])


@pytest.mark.slow
@pytest.mark.parametrize("sign", ["expiry", "events"], ids=["as qualify starts", "at the reboot"])
@pytest.mark.parametrize("how", ["ctrl-c", "kill", "power cut"])
def test_a_launch_that_is_stopped_while_it_qualifies(how, sign, cloud, kill_controller, tmp_path):
    strangers, playbook = cloud.add_strangers(), start(cloud)
    wait_until(lambda: list(tmp_path.glob(f"instances/*/{sign}")), 300)
    assert len(cloud.left() - strangers) == 2
    if how == "power cut":
        kill_controller()
        assert_the_next_run_removes_the_rest(cloud, strangers)
    else:
        os.killpg(playbook.pid, signal.SIGINT if how == "ctrl-c" else signal.SIGKILL)
        wait_until(lambda: cloud.left() == strangers)
    assert playbook.wait(60) != 0
