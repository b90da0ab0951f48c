"""Whatever the fleet, a card says of each of its hosts what a report on that host alone would."""

import copy
import itertools
import re

import pytest
import yaml
from ansible_collections.fleetclock.timers.plugins.plugin_utils.report.actions import actions
from ansible_collections.fleetclock.timers.plugins.plugin_utils.report.loading import load_fleet
from ansible_collections.fleetclock.timers.plugins.plugin_utils.report.sections.hosts import findings_section
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runs.run_folder import RunFolder
from ansible_collections.fleetclock.timers.plugins.plugin_utils.text.ranges import merged, pattern_of
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.machines import audited
from tests.support.playbooks import ROOT
from tests.support.synthetic import run_record, write_run

CASES = yaml.safe_load((ROOT / "tests/unit/advice/cases.yml").read_text())
NUMBER = r"[+-]?\d[\d,]*(?:\.\d+)?"
RANGE = re.compile(f"({NUMBER}) to ({NUMBER})")


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    """Each case at two speeds, so that hosts of one kind differ in their figures."""
    records = [
        audited(
            tmp_path_factory.mktemp("host"),
            costs={name: ns * speed for name, ns in case.get("costs", {}).items()},
            **case["host"],
        )
        for case, speed in itertools.product(CASES, (1, 1.1))
    ]

    def load_hosts(numbers):
        folder = RunFolder(write_run(tmp_path_factory.mktemp("run"), []))
        for number in numbers:
            record = copy.deepcopy(records[number])
            # A type each, since an outlier is one only among its like.
            record["host"].update(name=f"h{number}", status="ok", instance_type=f"t{number}")
            folder.write_host({**record, "schema": 1, "run": run_record(0, kind="audit")})
        return load_fleet(folder)

    return load_hosts


@pytest.fixture(scope="module")
def alone(load):
    return {f"h{number}": load([number]) for number in range(2 * len(CASES))}


def cards(fleet):
    listed = [(name, card) for name, ranked in actions(fleet).items() for card, _gain in ranked]
    folds = (findings_section(fleet) or {"folds": {}})["folds"]
    return listed + [(title, card) for title, found in folds.items() for card in found]


def covers(shared, own):
    """The same words, with each figure inside its range."""
    parts = RANGE.split(shared)
    found = re.fullmatch(f"({NUMBER})".join(map(re.escape, parts[::3])), own)
    if shared == own or not found:
        return shared == own
    spans = zip(parts[1::3], found.groups(), parts[2::3])
    return all(span == sorted(span) for span in ([float(one.replace(",", "")) for one in each] for each in spans))


def assert_true_of_each_host(fleet, alone):
    for place, card in cards(fleet):
        for host in card.hosts:
            own = (one for where, one in cards(alone[host.name]) if where == place)
            assert any(covers(card.cause, one.cause) and covers(card.fix, one.fix) for one in own), (card, host.name)
        for text, holders in card.evidence:
            assert all(any(text == one.get("evidence") for one in host.findings) for host in holders)
    listed = [host.name for ranked in actions(fleet).values() for card, _gain in ranked for host in card.hosts]
    assert sorted(listed) == sorted(host.name for host in fleet.hosts if alone[host.name].hosts[0].todo)


@settings(max_examples=25)
@given(st.sets(st.integers(0, 2 * len(CASES) - 1), min_size=2, max_size=30))
def test_a_card_is_true_of_each_host_of_a_mixed_fleet(load, alone, numbers):
    assert_true_of_each_host(load(numbers), alone)


def test_the_cards_of_all_cases_together_agree_with_the_hosts_facts(load, alone):
    fleet = load(range(2 * len(CASES)))
    assert_true_of_each_host(fleet, alone)
    assert len(cards(fleet)) < sum(len(cards(one)) for one in alone.values()) / 2
    for _place, card in cards(fleet):
        for host in card.hosts:
            sources, text = host.facts["clocksource"], f"{card.cause} {card.fix}"
            assert set(re.findall(r"(?:host|and) runs on ([\w-]+)[,.]", card.cause)) <= {str(sources["current"]), "it"}
            assert set(re.findall(r"clocksource from ([\w-]+) to", card.cause)) <= {sources["current"]}
            assert set(re.findall(r"(?:Switch|[Tt]une) to ([\w-]+)(?:\.| by name)", text)) <= set(sources["available"])


def test_every_host_to_tune_has_advice_that_auto_acts_on(alone):
    hosts = [fleet.hosts[0] for fleet in alone.values()]
    assert {host.advice.action for host in hosts if host.todo == "tune"} == {"switch", "keep"}
    assert {host.todo for host in hosts if host.advice.action == "investigate"} == {"investigate"}
    assert not [host.name for host in hosts if host.problems and host.todo in (None, "optional")]


@given(st.lists(st.tuples(st.integers(0, 10**6), st.floats(-99, 99)), min_size=1, max_size=6))
def test_figures_become_ranges_and_names_do_not(figures):
    texts = [f"On kernel 6.1 it costs {ns:,} ns ({share:+.1f}% more)." for ns, share in figures]
    assert len({pattern_of(text) for text in texts}) == 1
    assert all(covers(merged(texts), text) for text in texts)
    assert pattern_of(texts[0]) != pattern_of(texts[0].replace("6.1", "6.8", 1))
