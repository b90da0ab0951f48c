"""Random fleets, settings and faults, then reruns and a revert, held against the promises of a rollout."""

import itertools
import operator
import tempfile
from contextlib import suppress
from typing import NamedTuple

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.switching import mark, pending
from ansible_collections.fleetclock.timers.plugins.plugin_utils.rollout import machine
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from tests.support.model_fleet import FAULTS, WRITE_FAULTS, Fault, ModelFleet, model_fleet

EXAMPLES = 300
HOLD = 1000
MOST_STEPS = 16
TOUCHING = ("switch", "revert", "reboot")
STEPS = ("switch", "watch", "measure", "confirm", "prepare_boot", "reboot", "check_boot", "run", "hold", "revert")


class Run(NamedTuple):
    goal: str
    left_out: int | None
    faults: list
    mended: bool
    time_passes: bool


def mostly(usual, *others):
    return st.sampled_from([usual, usual, *others, usual])


HOSTS = st.fixed_dictionaries(
    {
        "flaw": mostly(None, "allergic", None, "ill after boot", None, "hangs at boot"),
        "rack": st.sampled_from(["a", "b"]),
        "instance_type": mostly("m5", "c6"),
        "clocksource_batch_max": mostly(10, 1, 1),
        "clocksource_hold_seconds": mostly(0, HOLD),
        "clocksource_name": mostly("hpet", "auto"),
        "clocksource_persist": mostly("cmdline", "unit"),
    }
)
ANY_FAULT = st.builds(Fault, st.sampled_from(FAULTS), st.sampled_from([*STEPS, *range(12)]), st.sampled_from(range(8)))
# These matter only when something else has failed too, so they need to come more often.
ON_THE_WAY_BACK = st.sampled_from(
    [Fault("stuck sysfs", "watch"), Fault("stuck sysfs", "measure"), Fault("full disk", "abandon")]
)
RUNS = st.builds(
    Run,
    goal=mostly("tune", "revert", "tune", "compare", "qualify"),
    left_out=mostly(None, 0, None, 1),
    faults=st.builds(
        operator.add,
        st.lists(st.tuples(mostly(0, 1, 2, None), ANY_FAULT), min_size=1, max_size=3),
        st.lists(st.tuples(st.none(), ON_THE_WAY_BACK), max_size=1),
    ),
    mended=st.booleans(),
    time_passes=st.booleans(),
)
STORIES = {
    "hosts": st.lists(HOSTS, min_size=2, max_size=4),
    "reboot": st.booleans(),
    "racks": mostly(True, False),
    "runs": st.lists(RUNS, min_size=1, max_size=4),
}


def live_through(hosts, reboot, racks, runs):
    # In memory, a story takes a quarter less time.
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder, model_fleet(folder) as fleet:
        for number, traits in enumerate(hosts):
            variables = {**traits, "clocksource_reboot": reboot}
            if racks:
                variables["clocksource_failure_domain"] = "rack"
            else:
                del variables["rack"]
            # A unit has no one-shot boot, and a host that cannot boot with the argument needs one.
            variables["clocksource_force"] = traits["clocksource_persist"] == "unit"
            if traits["flaw"] != "allergic" and not reboot:
                variables["flaw"] = None
            fleet.add(f"h{number}", **variables)
        for run in runs:
            take(fleet, run)
        end_with_a_revert(fleet)
        return fleet.struck


def take(fleet, run):
    names = list(fleet.hosts)
    limit = [name for number, name in enumerate(names) if number != run.left_out]
    faults = {
        name: [fault for host, fault in run.faults if host in (number, None)] for number, name in enumerate(names)
    }
    ending = fleet.run(run.goal, limit, faults)
    check_turns(fleet, ending)
    check_records(fleet, ending)
    if ending.passed:
        check_success(fleet, run.goal, ending)
    for host in fleet.hosts.values():
        if host.flaw == "allergic" or (host.flaw and host.variables["clocksource_persist"] == "cmdline"):
            assert host.next_source in (None, host.first_source), f"{host.name} persisted what did not run well"
        if run.mended:
            host.mend()
        if run.time_passes:
            host.let_time_pass()


def check_turns(fleet, ending):
    touched, types = {}, set()
    for turn, step, host, held_for in fleet.log:
        if step in TOUCHING and host not in touched.setdefault(turn.number, []):
            touched[turn.number].append(host)
            kind = (host.variables["instance_type"], host.variables["clocksource_name"])
            if fleet.goal == "tune" and kind in types:
                assert held_for > 0.9 * host.variables["clocksource_hold_seconds"] - 1, (
                    f"{host.name}'s hold was dropped"
                )
            types.add(kind)
    for number, batch in touched.items():
        assert all(len(batch) <= host.variables["clocksource_batch_max"] for host in batch), "a host's cap was dropped"
        assert len({host.variables.get("rack") for host in batch}) == 1, "a batch spans failure domains"
        outcomes = {ending.records[host.name]["outcome"] for host in batch if ending.records}
        held = any(turn.kind == "hold" and turn.number > number for turn in ending.turns)
        if outcomes & {"failed", "unreachable"} and not held:
            assert number == max(touched), "the rollout went on after a failure"


def check_records(fleet, ending):
    for name, record in ending.records.items():
        host = fleet.hosts[name]
        assert record["drained"] or not host.drained, f"{name} is drained, and its record does not say so"
        if record["outcome"] in ("changed", "unchanged", "left_alone"):
            assert record["after"] == host.source


def check_success(fleet, goal, ending):
    assert not any(host.drained or host.down for host in fleet.hosts.values()), "exit 0 with a host out of service"
    for host in fleet.selected:
        assert host.healthy, f"exit 0, and {host.name} is ill"
        record, name = ending.records[host.name], host.variables["clocksource_name"]
        if goal == "tune" and record["outcome"] != "left_alone":
            assert host.source == host.next_source == (record["after"] if name == "auto" else name)
        if goal == "revert":
            assert (host.source, host.files()) == (host.first_source, host.found), f"{host.name} was not reverted"
    assert not fleet.ledger.entries() or "full ledger" in str(fleet.faults), "exit 0 with a host still open"


def end_with_a_revert(fleet):
    """Once the operator has mended what is outside fleetclock, one revert must clear up everything."""
    for host in fleet.hosts.values():
        host.mend()
    ending = fleet.run("revert")
    assert ending.passed, f"the fleet was not reverted: {ending.records}"
    check_success(fleet, "revert", ending)


def model(examples, **more):
    @settings(max_examples=examples, suppress_health_check=list(HealthCheck), **more)
    @given(**STORIES)
    def any_story(**story):
        live_through(**story)

    return any_story


def test_the_promises_hold_whatever_happened_before():
    model(EXAMPLES)()


@pytest.mark.slow
def test_the_promises_hold_over_many_more_stories():
    model(5000)()


def sweep(kind, goal, reboot, then):
    """Strikes the first of two hosts at each of its steps in turn, and at each write of that step."""
    usual = {"flaw": None, "instance_type": "m5", "clocksource_batch_max": 10, "clocksource_hold_seconds": HOLD}
    hosts = [{**usual, "clocksource_name": "hpet", "clocksource_persist": "cmdline", "rack": rack} for rack in "ab"]
    calm = Run("tune", None, [], mended=True, time_passes=False)
    stories = 0
    for step in range(MOST_STEPS):
        for write in itertools.count() if kind in WRITE_FAULTS else [0]:
            struck = calm._replace(goal=goal, faults=[(0, Fault(kind, step, write))])
            runs = [*[calm] * (goal == "revert"), struck, calm._replace(goal=then)]
            if not live_through(hosts, reboot, True, runs):
                break
            stories += 1
    assert stories >= 2


@pytest.mark.parametrize("kind", ["kill before", "kill after", "vanish after"])
def test_a_tune_with_a_reboot_can_be_cut_off_at_any_step(kind):
    sweep(kind, "tune", True, "tune")


@pytest.mark.slow
@pytest.mark.parametrize("kind", FAULTS)
@pytest.mark.parametrize(
    ("goal", "reboot", "then"),
    [
        ("tune", True, "tune"),
        ("tune", True, "revert"),
        ("tune", False, "tune"),
        ("revert", True, "revert"),
        ("revert", True, "tune"),
        ("compare", False, "tune"),
        ("qualify", True, "qualify"),
    ],
)
def test_every_fault_at_every_step_and_write(kind, goal, reboot, then):
    sweep(kind, goal, reboot, then)


def read_the_first_hosts_limits(monkeypatch):
    real = machine.plan

    def plan(members, **rest):
        limits = {"batch_max": members[0].batch_max, "hold_seconds": members[0].hold_seconds}
        return real([member._replace(**limits) for member in members], **rest)

    monkeypatch.setattr(machine, "plan", plan)


def forget_earlier_runs(monkeypatch):
    monkeypatch.setattr(mark, "read", lambda root: None)
    real = ModelFleet.run

    def run(fleet, *arguments, **options):
        for name in fleet.hosts:
            fleet.ledger.clear(name)
        return real(fleet, *arguments, **options)

    monkeypatch.setattr(ModelFleet, "run", run)


def erase_the_record_of_a_failed_rollback(monkeypatch):
    def roll_back(file, waiting):
        try:
            file.sysfs.restore(waiting.original)
        finally:
            with suppress(FileNotFoundError):
                file.clear(waiting)

    monkeypatch.setattr(pending.PendingFile, "roll_back", roll_back)


@pytest.mark.parametrize(
    ("take_out_a_fix", "finding"),
    [
        (read_the_first_hosts_limits, "(cap|hold) was dropped"),
        (forget_earlier_runs, "out of service|is drained, and its record"),
        (erase_the_record_of_a_failed_rollback, "was not reverted"),
    ],
)
def test_the_model_finds_a_fault_that_is_put_back(monkeypatch, take_out_a_fix, finding):
    take_out_a_fix(monkeypatch)
    with pytest.raises(AssertionError, match=finding):
        model(EXAMPLES, phases=[Phase.generate], report_multiple_bugs=False)()
