from ansible_collections.fleetclock.timers.plugins.plugin_utils.rollout import machine
from ansible_collections.fleetclock.timers.plugins.plugin_utils.rollout.machine import Kind, Member, OpenHost
from ansible_collections.fleetclock.timers.plugins.plugin_utils.rollout.settings import Domain, Terms
from hypothesis import given
from hypothesis import strategies as st


def rack(name):
    return Domain("rack", name)


def due(name, instance_type="m5", **traits):
    return Member(name, **{"due": True, "switches": True, "kind": Kind(instance_type), **traits})


def plan(members, **rest):
    return machine.plan(members, Terms("tune", selected=len(members), max_absent_percent=0), **rest)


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
    turns = plan(list(members.values())).turns
    assert sorted(name for turn in turns if turn.role != "hold" for name in turn.hosts) == sorted(members)
    assert [list(turn.after) for turn in turns[1:]] == [turn.hosts for turn in turns[:-1]]
    proved, held_for = set(), 0
    for turn in turns:
        batch = [members[name] for name in turn.hosts]
        if turn.role == "hold":
            held_for = turn.hold_seconds
            continue
        assert len({one.domain for one in batch}) == 1
        for one in batch:
            assert len(batch) <= (1 if one.reboots and one.domain is None else one.batch_max)
            assert held_for >= one.hold_seconds if one.kind in proved else len(batch) == 1
        proved |= {one.kind for one in batch}


def turns_of(*members, **rest):
    return [turn.hosts if turn.role != "hold" else turn.hold_seconds for turn in plan(members, **rest).turns]


def sizes(domains, **traits):
    members = [due(f"h{number}", domain=rack(domain), **traits) for number, domain in enumerate(domains)]
    return [len(turn) if isinstance(turn, list) else "hold" for turn in turns_of(*members)]


def test_batches_double_up_to_the_cap():
    assert sizes("a" * 40, hold_seconds=1) == [1, "hold", 2, 4, 8, 10, 10, 5]


def test_the_default_cap_grows_with_the_fleet_but_only_inside_a_failure_domain():
    assert sizes([number // 30 for number in range(900)]) == [1, 2, 4, 8, 15, *[30] * 29]
    assert max(sizes("a" * 900)) == 90
    assert max(map(len, turns_of(*(due(f"h{number}") for number in range(900))))) == 10


def test_hosts_of_another_system_or_boot_loader_have_a_canary_of_their_own():
    kinds = [Kind("m5", "Debian", "GRUB"), Kind("m5", "Ubuntu", "GRUB"), Kind("m5", "Debian", "systemd-boot")]
    members = [due(f"h{number}", kind=kind) for number, kind in enumerate(kinds * 2)]
    assert turns_of(*members) == [["h0"], ["h1"], ["h2"], ["h3", "h4"], ["h5"]]


def test_a_proof_spares_the_canary_only_if_its_hold_was_long_enough():
    members = [due(f"h{number}", hold_seconds=60) for number in range(3)]
    assert turns_of(*members, proved={Kind("m5"): 60}) == [["h0", "h1"], ["h2"]]
    assert turns_of(*members, proved={Kind("m5"): 59}) == [["h0"], 60, ["h1", "h2"]]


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
    turns = plan([due("a", reboots=True), *spare, due("b", reboots=True)]).turns
    assert [(turn.hosts, list(turn.after)) for turn in turns] == [
        (["spare0", "spare1", "spare2"], []),
        (["a"], []),
        (["b"], ["a"]),
    ]


def test_a_revert_with_reboots_sees_to_drained_and_sick_hosts_first():
    revert = {"goal": "revert", "reboots": True}
    members = [due("well", **revert), due("sick", unwell=True, **revert), due("drained", drained=True, **revert)]
    assert turns_of(*members) == [["drained"], ["sick"], ["well"]]


def test_a_revert_without_a_reboot_starts_with_whole_batches():
    members = [due(f"h{number}", goal="revert", hold_seconds=60) for number in range(25)]
    assert [len(turn) for turn in turns_of(*members)] == [10, 10, 5]


def test_no_host_reboots_beside_one_that_is_open():
    stuck = due("stuck", due=False, open=True, drained=True)
    assert "stuck is still open" in plan([stuck, due("other", reboots=True)]).stop.cause
    assert turns_of(due("other", reboots=True), open_elsewhere=[OpenHost("gone", "")]) == []
    assert turns_of(stuck, due("other"), open_elsewhere=[OpenHost("gone", "")]) == [["other"]]


def test_an_outage_is_more_than_a_tenth_and_more_than_one():
    def starts(absent, hosts):
        return bool(turns_of(*(due(f"h{n}", due=n >= absent, absent=n < absent) for n in range(hosts))))

    assert [starts(1, 2), starts(2, 19), starts(2, 20), starts(3, 29)] == [True, False, True, False]
