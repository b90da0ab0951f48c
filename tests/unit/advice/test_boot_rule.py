"""Holds the shell script that images run at boot against the advice itself."""

import subprocess
import tempfile
from pathlib import Path

import pytest
import yaml
from ansible_collections.fleetclock.timers.plugins.module_utils.advice import boot_rule
from ansible_collections.fleetclock.timers.plugins.module_utils.advice.advise import advise
from ansible_collections.fleetclock.timers.plugins.module_utils.advice.situation import situation_of
from ansible_collections.fleetclock.timers.plugins.module_utils.facts.host import gather_host_facts
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.fake_hosts import SYSFS
from tests.support.machines import MACHINES, build_machine

CASES = yaml.safe_load(Path(__file__).with_name("cases.yml").read_text())


def boot(root, shell="/bin/dash", sleep=":"):
    """Runs with no program on PATH. Returns the source afterwards, and the one line that was logged."""
    script = f"sleep() {{ {sleep}; }}\n{boot_rule.script()}"
    done = subprocess.run([shell, "-c", script, "rule", root], env={"PATH": "/none"}, capture_output=True, text=True)
    assert done.returncode == 0 and "not found" not in done.stderr, done.stderr
    (logged,) = done.stdout.splitlines()
    current = Path(root, SYSFS, "current_clocksource")
    return current.read_text().strip() if current.is_file() else None, logged


def advised(root):
    return advise(situation_of({"host": gather_host_facts(root)}))


@pytest.mark.parametrize("shell", ["/bin/dash", "/bin/bash"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_the_script_follows_the_advice_in_every_case(case, shell, tmp_path):
    build_machine(tmp_path, **{key: value for key, value in case["host"].items() if key not in ("path", "ppm")})
    advice = advised(tmp_path)
    source, logged = boot(tmp_path, shell)
    assert source == advice.clocksource
    assert (f"to {source} (rule {advice.rule})" in logged) == (advice.action == "switch")


@settings(max_examples=250)
@given(
    machine=st.sampled_from(sorted(MACHINES)),
    cpu=st.sampled_from(["plain", "constant", "invariant", "reliable"]),
    own=st.lists(st.sampled_from(["kvm-clock", "xen", "hyperv_clocksource_tsc_page"]), max_size=1),
    rest=st.lists(st.sampled_from(["tsc", "hpet", "jiffies", "odd"]), unique=True, min_size=1),
    asked=st.sampled_from([None, None, "tsc", "hpet", "kvm-clock", "xen"]),
    data=st.data(),
)
def test_the_script_follows_the_advice_on_any_machine(machine, cpu, own, rest, asked, data):
    offered = data.draw(st.permutations(own + rest))
    demoted = "tsc" in offered and "jiffies" in offered[: offered.index("tsc")]
    current = asked if asked in offered and not (asked == "tsc" and demoted) else offered[0]
    line = f"quiet clocksource={asked} -- clocksource=odd" if asked else "-- clocksource=xen"
    with tempfile.TemporaryDirectory() as root:
        build_machine(root, machine, " ".join(offered), current, cpu, line, next=None)
        advice, foreseen = (
            advised(root),
            boot_rule.source_at_boot(situation_of({"host": gather_host_facts(root)}), asked),
        )
        assert boot(root)[0] == advice.clocksource == foreseen


def test_it_waits_until_tsc_is_calibrated(tmp_path):
    build_machine(tmp_path, "ec2-xen", "xen tsc-early hpet", cpu="constant")
    calibrate = f"echo xen tsc hpet > {tmp_path}/{SYSFS}/available_clocksource"
    assert boot(tmp_path, sleep=calibrate) == ("tsc", "fleetclock: switched from xen to tsc (rule ec2-xen)")


def test_it_gives_up_on_tsc_within_ten_seconds(tmp_path):
    build_machine(tmp_path, "ec2-xen", "xen hpet", cpu="constant")
    assert boot(tmp_path, sleep=f"echo $1 >> {tmp_path}/pauses")[0] == "xen"
    assert sum(map(int, (tmp_path / "pauses").read_text().split())) == 10


def test_it_succeeds_where_nothing_can_be_read(tmp_path):
    assert boot(tmp_path) == (None, "fleetclock: no clocksource is visible; nothing was changed")


def test_shellcheck_finds_nothing():
    done = subprocess.run(["shellcheck", "--shell=sh", "-"], input=boot_rule.script(), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
