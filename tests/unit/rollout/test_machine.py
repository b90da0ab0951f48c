import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.errors import FleetclockError
from ansible_collections.fleetclock.timers.plugins.plugin_utils.switching.rolling import Member, plan_turns
from ansible_collections.fleetclock.timers.plugins.plugin_utils.switching.settings import persist_method
from hypothesis import given
from hypothesis import strategies as st

TRAITS = st.tuples(st.sampled_from(["m5", "c6", None]), st.sampled_from(["a", "b", "c", None]))


@given(st.lists(TRAITS, max_size=80), st.integers(1, 12), st.booleans())
def test_every_host_has_one_turn_after_its_types_canary_and_inside_its_domain(traits, batch_max, hold):
    members = {f"h{number}": Member(f"h{number}", *pair) for number, pair in enumerate(traits)}
    turns = plan_turns(list(members.values()), batch_max=batch_max, hold=hold)
    changing = [turn for turn in turns if turn.kind != "hold"]

    assert sorted(name for turn in changing for name in turn.hosts) == sorted(members)
    assert all(len({members[name].domain for name in turn.hosts}) == 1 for turn in changing)
    assert all(len(turn.hosts) <= batch_max for turn in changing)
    types = {member.instance_type for member in members.values()}
    assert {members[name].instance_type for turn in turns[: len(types)] for name in turn.hosts} == types
    assert all(len(turn.hosts) == 1 for turn in turns[: len(types)])
    assert [turn.after for turn in turns[1:]] == [turn.hosts for turn in turns[:-1]]


def sizes(domains, **options):
    members = [Member(f"h{number}", "m5", domain) for number, domain in enumerate(domains)]
    return [len(turn.hosts) if turn.kind != "hold" else "hold" for turn in plan_turns(members, **options)]


def test_batches_double_up_to_the_cap():
    assert sizes("a" * 40, batch_max=10, hold=True) == [1, "hold", 2, 4, 8, 10, 10, 5]


def test_small_domains_earn_no_large_batch():
    assert sizes("abcd" + "e" * 8, batch_max=10, hold=False) == [1, 1, 1, 1, 2, 4, 2]


def test_there_is_no_hold_with_nobody_left_to_wait():
    assert sizes("a", batch_max=10, hold=True) == [1]


def test_persist_takes_booleans_as_yaml_and_the_command_line_give_them():
    assert [persist_method(value) for value in (True, "True", False, "no")] == ["cmdline", "cmdline", "none", "none"]
    with pytest.raises(FleetclockError, match="cmdline, unit or none"):
        persist_method(None)
