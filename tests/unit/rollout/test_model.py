"""Random fleets, settings and faults, then reruns and a revert, held against the promises of a rollout."""

import dataclasses
import itertools
import operator
import tempfile
from contextlib import suppress
from typing import NamedTuple

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.switching import mark, pending
from ansible_collections.fleetclock.timers.plugins.plugin_utils.rollout import machine
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.model_fleet import FAULTS, TURN_SECONDS, WRITE_FAULTS, Fault, ModelFleet, model_fleet

EXAMPLES = 300
HOLD = 1000
MOST_STEPS = 16
TOUCHING = ("switch", "revert", "reboot")
STEPS = ("switch", "soak", "measure", "confirm", "prepare_boot", "reboot", "check_boot", "run", "hold", "revert")


class Run(NamedTuple):
    goal: str
    left_out: int | None
    faults: list
    mended: bool
    time_passes: bool
    # What befalls a host before the run: it is "absent", "sick" or "terminated".
    fates: tuple = ()
    # The operator's limits, and when they ask to stop.
    limits: tuple = ()


CALM = Run("tune", None, [], mended=True, time_passes=False)


def plain_host(rack, **traits):
    usual = {"flaw": None, "instance_type": "m5", "clocksource_batch_max": 10, "clocksource_hold_seconds": 0}
    return {**usual, "clocksource_name": "hpet", "clocksource_persist": "cmdline", "rack": rack, **traits}


def mostly(usual, *others):
    return st.sampled_from([usual, usual, *others, usual])


HOSTS = st.fixed_dictionaries(
    {
        "flaw": mostly(None, "allergic", None, "ill after boot", None, "hangs at boot"),
        "rack": st.sampled_from(["a", "b"]),
        "instance_type": mostly("m5", "c6"),
        "clocksource_batch_max": mostly(0, 1, 1),
        "clocksource_hold_seconds": mostly(0, HOLD),
        "clocksource_name": mostly("hpet", "auto"),
        "clocksource_persist": mostly("cmdline", "unit"),
        "clocksource_drain_on": mostly("host", "controller"),
    }
)
ANY_FAULT = st.builds(Fault, st.sampled_from(FAULTS), st.sampled_from([*STEPS, *range(12)]), st.sampled_from(range(8)))
# These matter only when something else has failed too, so they need to come more often.
ON_THE_WAY_BACK = st.sampled_from(
    [Fault("stuck sysfs", "soak"), Fault("stuck sysfs", "measure"), Fault("full disk", "abandon")]
)
LIMITS = [
    ("clocksource_max_hosts", 1),
    ("clocksource_max_hosts", 2),
    ("clocksource_window_minutes", 1.5),
    ("clocksource_window_minutes", 6),
    ("stop_at", 1),
    ("stop_at", 2),
    ("timer_results_max_unreachable_percent", 50),
]
RUNS = st.builds(
    Run,
    goal=mostly("tune", "revert", "tune", "compare", "qualify"),
    left_out=mostly(None, 0, None, 1),
    faults=st.builds(
        operator.add,
        st.lists(st.tuples(mostly(0, 1, 2, None), ANY_FAULT), max_size=3),
        st.lists(st.tuples(st.none(), ON_THE_WAY_BACK), max_size=1),
    ),
    mended=st.booleans(),
    time_passes=st.booleans(),
    fates=st.lists(
        st.tuples(st.integers(0, 3), st.sampled_from(["absent", "sick", "absent", "terminated"])), max_size=2
    ),
    limits=st.lists(st.sampled_from(LIMITS), max_size=2),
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
    for number, fate in run.fates:
        befall(fleet, f"h{number}", fate)
    limit = [name for name in fleet.hosts if name != f"h{run.left_out}"]
    faults = {name: [fault for host, fault in run.faults if host is None or name == f"h{host}"] for name in fleet.hosts}
    before = {name: (host.source, host.next_source, host.mark) for name, host in fleet.hosts.items()}
    was_open = {entry.who.name for entry in fleet.ledger.entries()}
    ending = fleet.run(run.goal, limit, faults, **dict(run.limits))
    check_turns(fleet, ending)
    check_limits(fleet, dict(run.limits), ending)
    check_records(fleet, ending, before, was_open)
    if not run.faults:
        check_reach(fleet, dict(run.limits), ending, was_open)
    if ending.passed:
        check_success(fleet, run.goal, ending)
    for host in fleet.hosts.values():
        if host.flaw == "allergic" or (host.flaw and host.variables["clocksource_persist"] == "cmdline"):
            assert host.next_source in (None, host.first_source), f"{host.name} persisted what did not run well"
        if run.mended:
            host.mend()
        if run.time_passes:
            host.let_time_pass()


def befall(fleet, name, fate):
    if name not in fleet.hosts:
        return
    if fate == "terminated" and len(fleet.hosts) > 2:
        del fleet.hosts[name]
    elif fate == "sick":
        fleet.hosts[name].ill = True
    else:
        fleet.hosts[name].cut_off = True


def touched_by_turn(fleet):
    touched = {}
    for turn, step, host, _held_for in fleet.log:
        if step in TOUCHING and host not in touched.setdefault(turn.number, []):
            touched[turn.number].append(host)
    return touched


def check_turns(fleet, ending):
    kinds, seen = set(), set()
    for turn, step, host, held_for in fleet.log:
        if step in TOUCHING and host not in seen:
            seen.add(host)
            kind = tuple(host.variables[name] for name in ("instance_type", "clocksource_name", "clocksource_persist"))
            # Only the first run is sure to have no earlier one's hold to its credit.
            if fleet.goal == "tune" and fleet.runs == 1 and kind in kinds:
                assert held_for > 0.9 * host.variables["clocksource_hold_seconds"] - 1, (
                    f"{host.name}'s hold was dropped"
                )
            if not host.ill:
                kinds.add(kind)
            assert fleet.goal != "revert" or turn.may_reboot or turn.role == "batch", "a plain revert had a canary"
    touched = touched_by_turn(fleet)
    for number, batch in touched.items():
        caps = [host.variables["clocksource_batch_max"] or 10 for host in batch]
        assert len(batch) <= min(caps), "a host's cap was dropped"
        assert len({host.variables.get("rack") for host in batch}) == 1, "a batch spans failure domains"
        records = [ending.records[host.name] for host in batch if ending.records]
        failed = any(one["outcome"] in ("failed", "unreachable") and not one.get("sick") for one in records)
        held = any(turn.role == "hold" and turn.number > number for turn in ending.turns)
        if failed and not held and fleet.goal != "revert":
            assert number == max(touched), "the rollout went on after a failure"


def check_limits(fleet, limits, ending):
    touched = touched_by_turn(fleet)
    if "stop_at" in limits and limits["stop_at"] in [turn.number for turn in ending.turns]:
        assert ending.turns[-1].number == limits["stop_at"], "the rollout went on after it was asked to stop"
    if fleet.goal == "revert":
        return
    if len(fleet.absent) > 1 and not fleet.may_be_absent:
        assert not touched, "hosts were changed during an outage"
    changed = [host for batch in touched.values() for host in batch if not host.ill]
    assert len(changed) <= limits.get("clocksource_max_hosts", 99), "too many hosts were changed"
    if "clocksource_window_minutes" in limits:
        # A turn on the model's clock is longer than a small one's estimate, which shows only after the first.
        assert fleet.now - fleet.began <= 60 * limits["clocksource_window_minutes"] + TURN_SECONDS, (
            "the window was overrun"
        )


def check_records(fleet, ending, before, was_open):
    assert not ending.records or set(ending.records) == {host.name for host in fleet.selected}
    for name, record in ending.records.items():
        host, (source, next_source, mark) = fleet.hosts[name], before[name]
        assert record["drained"] or not host.drained, f"{name} is drained, and its record does not say so"
        if record["outcome"] in ("changed", "unchanged", "left_alone"):
            assert record["after"] == host.source
        if fleet.goal == "tune" and not mark and name not in was_open:
            differs = (host.source, host.next_source) != (source, next_source)
            assert record["touched"] or not differs, f"the way back misses {name}"
            had_turn = any(host in batch for batch in touched_by_turn(fleet).values())
            assert had_turn or not record["touched"] or record["outcome"] != "changed", f"the way back has {name}"
        if record["outcome"] == "waiting" and name in ending.failed:
            assert ending.failed == (name,), "a waiting host was failed beside the cause"


def check_reach(fleet, limits, ending, was_open):
    """In a run with no faults, trouble that we did not cause stops only what it makes unsafe."""
    in_reach = [host for host in fleet.selected if host not in fleet.absent and not (host.stuck or host.down)]
    if "stop_at" in limits or any(host.command_fails for host in fleet.selected):
        return
    reboots = any(host.variables["clocksource_reboot"] for host in fleet.selected)
    if fleet.goal == "revert" and not (reboots and limits):
        for host in in_reach:
            assert (host.source, host.next_source) == (host.first_source, None), f"the revert did not reach {host.name}"
    may_be_ours = any(host.flaw or host.stuck or (host.ill and host.next_source) for host in fleet.selected)
    if fleet.goal == "tune" and not (reboots or limits or may_be_ours or len(fleet.absent) > 1):
        for host in in_reach:
            assert host.ill or ending.records[host.name]["outcome"] != "waiting", f"{host.name} was kept waiting"


def check_success(fleet, goal, ending):
    open_hosts = {entry.who.name for entry in fleet.ledger.entries()}
    for host in fleet.selected:
        record, name = ending.records[host.name], host.variables["clocksource_name"]
        assert not (host.drained or host.down), "exit 0 with a host out of service"
        if record["outcome"] == "unreachable":
            assert fleet.terms.max_absent_percent, f"exit 0, and {host.name} is absent"
            continue
        if record["remaining"]:
            assert ending.stop.is_pause, f"exit 0, and {host.name} waits for no reason of the operator's"
            continue
        assert host.healthy or record.get("sick"), f"exit 0, and {host.name} is ill and not listed"
        assert host.name not in open_hosts or "full ledger" in str(fleet.faults), "exit 0 with a host still open"
        if goal == "tune" and record["outcome"] != "left_alone":
            assert host.source == host.next_source == (record["after"] if name == "auto" else name)
        if goal == "revert":
            assert (host.source, host.files()) == (host.first_source, host.found), f"{host.name} was not reverted"


def end_with_a_revert(fleet):
    """Once the operator has mended what is outside fleetclock, a revert must clear up everything. It may first offer
    to write off hosts that are gone."""
    for host in fleet.hosts.values():
        host.mend()
    ending = fleet.run("revert")
    if ending.abandoned:
        assert not set(ending.abandoned) & set(fleet.hosts), f"the fleet was not reverted: {ending.records}"
        ending = fleet.run("revert", clocksource_write_off=list(ending.abandoned))
    assert ending.passed, f"the fleet was not reverted: {ending.records}"
    check_success(fleet, "revert", ending)
    assert not [entry for entry in fleet.ledger.entries() if not entry.mark.is_settled], "a host is still open"


def model(examples):
    @settings(max_examples=examples, suppress_health_check=list(HealthCheck))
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
    hosts = [plain_host(rack, clocksource_hold_seconds=HOLD) for rack in "ab"]
    stories = 0
    for step in range(MOST_STEPS):
        for write in itertools.count() if kind in WRITE_FAULTS else [0]:
            struck = CALM._replace(goal=goal, faults=[(0, Fault(kind, step, write))])
            runs = [*[CALM] * (goal == "revert"), struck, CALM._replace(goal=then)]
            if not live_through(hosts, reboot, True, runs):
                break
            stories += 1
    assert stories >= 2


@pytest.mark.parametrize("kind", ["kill before", "kill after", "vanish after"])
def test_a_tune_with_a_reboot_can_be_cut_off_at_any_step(kind):
    sweep(kind, "tune", True, "tune")


def test_the_way_back_has_a_host_whose_edit_failed_only_in_its_tidying_up():
    for write in range(12, 20):
        struck = CALM._replace(faults=[(0, Fault("full disk", "confirm", write))])
        live_through([plain_host("a")], False, True, [struck])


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

    def plan(members, terms, **rest):
        limits = {"batch_max": members[0].batch_max, "hold_seconds": members[0].hold_seconds}
        return real([dataclasses.replace(member, **limits) for member in members], terms, **rest)

    monkeypatch.setattr(machine, "plan", plan)


def forget_earlier_runs(monkeypatch):
    monkeypatch.setattr(mark, "read", lambda root: None)
    real = ModelFleet.run

    def run(fleet, *arguments, **options):
        for entry in fleet.ledger.entries():
            entry.path.unlink()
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


def drain_beside_absent_hosts(monkeypatch):
    monkeypatch.setattr(machine._Obstacles, "to_reboot_of", lambda self, host: None)


def stop_a_revert_for_any_trouble(monkeypatch):
    monkeypatch.setattr(machine, "_killing", lambda members: any(one.absent for one in members) and machine.Stop(""))


@pytest.mark.parametrize(
    ("take_out_a_fix", "finding", "hosts", "reboot", "runs"),
    [
        (
            read_the_first_hosts_limits,
            "cap was dropped",
            [plain_host("a"), *[plain_host("a", clocksource_batch_max=1)] * 3],
            False,
            [CALM],
        ),
        (
            forget_earlier_runs,
            "out of service|is drained, and its record",
            [plain_host("a"), plain_host("b")],
            True,
            [CALM._replace(faults=[(0, Fault("kill after", "prepare_boot"))], mended=False), CALM._replace(left_out=0)],
        ),
        (
            erase_the_record_of_a_failed_rollback,
            "was not reverted|did not reach",
            [plain_host("a", flaw="allergic"), plain_host("b")],
            False,
            [CALM._replace(faults=[(0, Fault("stuck sysfs", "soak"))])],
        ),
        (
            drain_beside_absent_hosts,
            "two failure domains",
            [plain_host("a"), plain_host("b")],
            True,
            [CALM._replace(fates=[(1, "absent")])],
        ),
        (
            stop_a_revert_for_any_trouble,
            "did not reach|kept waiting",
            [plain_host("a"), plain_host("b")],
            False,
            [CALM, CALM._replace(goal="revert", fates=[(1, "absent")])],
        ),
    ],
    ids=["first host's limits", "earlier runs", "failed rollback", "absent hosts", "stopped revert"],
)
def test_the_model_finds_a_fault_that_is_put_back(monkeypatch, take_out_a_fix, finding, hosts, reboot, runs):
    live_through(hosts, reboot, True, runs)
    take_out_a_fix(monkeypatch)
    with pytest.raises(AssertionError, match=finding):
        live_through(hosts, reboot, True, runs)
