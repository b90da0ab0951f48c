from ansible_collections.fleetclock.timers.plugins.plugin_utils.rollout import machine
from ansible_collections.fleetclock.timers.plugins.plugin_utils.rollout.machine import Member
from ansible_collections.fleetclock.timers.plugins.plugin_utils.rollout.settings import Domain
from hypothesis import given
from hypothesis import strategies as st


def rack(name):
    return Domain("rack", name)


def due(name, **traits):
    return Member(name, **{"due": True, "switches": True, "instance_type": "m5", "batch_max": 10, **traits})


TRAITS = st.fixed_dictionaries(
    {
        "instance_type": st.sampled_from(["m5", "c6", None]),
        "domain": st.sampled_from([rack("a"), rack("b"), Domain("zone", "a"), None]),
        "batch_max": st.integers(1, 12),
        "hold_seconds": st.sampled_from([0, 0, 5, 60]),
        "reboots": st.booleans(),
    }
)


@given(st.lists(TRAITS, max_size=80))
def test_every_host_has_one_turn_after_its_types_canary_and_within_its_own_limits(traits):
    members = {f"h{number}": due(f"h{number}", **own) for number, own in enumerate(traits)}
    turns = machine.plan(list(members.values())).turns
    assert sorted(name for turn in turns if turn.kind != "hold" for name in turn.hosts) == sorted(members)
    assert [turn.after for turn in turns[1:]] == [turn.hosts for turn in turns[:-1]]
    proved, held_for = set(), 0
    for turn in turns:
        batch = [members[name] for name in turn.hosts]
        if turn.kind == "hold":
            held_for = turn.hold_seconds
            continue
        assert len({one.domain for one in batch}) == 1
        for one in batch:
            assert len(batch) <= (1 if one.reboots and one.domain is None else one.batch_max)
            assert held_for >= one.hold_seconds if one.instance_type in proved else len(batch) == 1
        proved |= {one.instance_type for one in batch}


def turns_of(*members, **rest):
    plan = machine.plan(members, **rest)
    return plan.stop or [turn.hosts if turn.kind != "hold" else turn.hold_seconds for turn in plan.turns]


def sizes(domains, **traits):
    members = [due(f"h{number}", domain=rack(domain), **traits) for number, domain in enumerate(domains)]
    return [len(turn) if isinstance(turn, list) else "hold" for turn in turns_of(*members)]


def test_batches_double_up_to_the_cap():
    assert sizes("a" * 40, hold_seconds=1) == [1, "hold", 2, 4, 8, 10, 10, 5]


def test_small_domains_earn_no_large_batch():
    assert sizes("abcd" + "e" * 8) == [1, 1, 1, 1, 2, 4, 2]


def test_there_is_no_hold_with_nobody_left_to_wait():
    assert sizes("a", hold_seconds=1) == [1]


def test_a_groups_limits_bind_whoever_is_listed_first():
    databases = [due(f"db{number}", batch_max=1, hold_seconds=600) for number in range(3)]
    assert turns_of(due("web1"), *databases) == [["web1"], 600, ["db0"], ["db1"], ["db2"]]


def test_a_hold_that_was_cut_off_is_served_before_the_next_host():
    assert turns_of(due("canary", due=False, held=True), due("next", hold_seconds=60)) == [60, ["next"]]


def test_only_disposable_hosts_go_all_at_once_and_nobody_waits_for_them():
    spare = [due(f"spare{number}", reboots=True, disposable=True) for number in range(3)]
    turns = machine.plan([due("a", reboots=True), *spare, due("b", reboots=True)]).turns
    assert [(turn.hosts, turn.after) for turn in turns] == [
        (["spare0", "spare1", "spare2"], []),
        (["a"], []),
        (["b"], ["a"]),
    ]


def test_a_revert_sees_to_drained_and_sick_hosts_first():
    members = [due("well", reboots=True), due("sick", sick=True), due("drained", drained=True)]
    assert turns_of(*members) == [["drained"], ["sick"], ["well"]]


def test_no_host_reboots_beside_one_that_stays_out_of_service():
    stuck = due("stuck", due=False, drained=True)
    assert "because of stuck" in turns_of(stuck, due("other", reboots=True))
    assert turns_of(stuck, due("other")) == [["other"]]


def test_a_stop_fails_someone():
    assert machine.verdict("ok", None, stop="Stopped.", others_fail=False) == ("waiting", "Stopped.")
    assert machine.verdict("ok", None, stop="Stopped.", others_fail=True) == ("ok", None)
