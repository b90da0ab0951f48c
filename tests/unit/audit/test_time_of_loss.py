import json

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.system.tree import Tree
from ansible_collections.fleetclock.timers.plugins.module_utils.watch.events import watch_events
from hypothesis import given
from hypothesis import strategies as st

from tests.support.audits import finding
from tests.support.machines import audited, build_machine
from tests.support.sshd import script

VERDICT = "tsc: Marking TSC unstable due to clocksource watchdog"
FILES = {"proc/stat": "cpu 1\nbtime 1800000000\nprocesses 5"}


@pytest.fixture
def fallen(tmp_path):
    build_machine(tmp_path, "metal", "hpet acpi_pm", files=FILES)
    (tmp_path / "dev/kmsg").write_text(f"6,1,5,-;Linux\n4,2,3600500000,-,caller=T1;{VERDICT}\n")
    return tmp_path


def test_without_a_watch_the_ring_gives_the_time(fallen):
    evidence = finding(audited(fallen), "tsc-unstable")["evidence"]

    assert evidence == f'The kernel logged at about 2027-01-15T09:00:00Z: "{VERDICT}".'


def test_the_journals_time_counts_before_the_rings(fallen, monkeypatch):
    (fallen / "run/systemd/journal").mkdir(parents=True)
    script(fallen / "tools/journalctl", f"echo '1800003660.250000 db-1 kernel: {VERDICT}'")
    monkeypatch.setenv("PATH", f"{fallen}/tools", prepend=":")

    assert audited(fallen)["audit"]["tsc_lost_at"] == {"time": "2027-01-15T09:01:00Z", "by": "journal"}


VALUES = st.none() | st.floats() | st.integers() | st.text(max_size=5) | st.lists(st.integers(), max_size=1)
EVENTS = st.dictionaries(st.sampled_from(["event", "time", "boot", "from", "to", "reason", "seconds"]), VALUES)


@given(st.lists(EVENTS.map(json.dumps) | VALUES.map(json.dumps) | st.text(max_size=9), max_size=5))
def test_a_damaged_log_gives_only_events_that_a_host_file_can_hold(tmp_path_factory, lines):
    folder = tmp_path_factory.mktemp("host") / "var/lib/fleetclock-watch"
    folder.mkdir(parents=True)
    (folder / "changes").write_text("\n".join([*lines, '{"event":"step","time":0,"seconds":-1.5}']))

    events = watch_events(Tree(folder.parents[2]))

    assert json.loads(json.dumps(events, allow_nan=False))[-1] == {
        "event": "step",
        "time": "1970-01-01T00:00:00Z",
        "this_boot": True,
        "seconds": -1.5,
    }
