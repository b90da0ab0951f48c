import re

from ansible_collections.fleetclock.timers.plugins.plugin_utils.runs.clocks import CLOCKS

from tests.support.c_programs import output_of, shipped
from tests.support.playbooks import ROOT


def test_the_catalogue_has_every_benchmark_of_both_programs_once(tmp_path):
    in_c = output_of(shipped(tmp_path), "--list").split()
    # Each architecture lists its own counters alone.
    counters = re.findall(r"ROW\((\w+),.*\bCOUNTER\)", (ROOT / "bench-src/c/src/clocks.c").read_text())
    in_java = re.findall(r"(?m)^    (\w+)\(Part\.", (ROOT / "bench-src/java/src/fleetclock/Clock.java").read_text())

    assert sorted(clock.name for clock in CLOCKS) == sorted({*in_c, *counters, *map(str.lower, in_java)})
