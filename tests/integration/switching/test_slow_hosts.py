"""A slow host is not taken for a dead controller, and a comparison that fails says what it lost."""

import json

from tests.support.fake_hosts import SYSFS, said

HANGS_ON_HPET = f"""#!/bin/sh
case "$*" in *-version*) echo 'openjdk version "17.0.1"' >&2; exit;; esac
grep -q hpet /{SYSFS}/current_clocksource && exec sleep 60
exec /usr/bin/java "$@"
"""


def test_modules_may_take_longer_to_start_than_the_rollback_timer_runs(fleet):
    host = fleet.add("one")
    host.write("seconds-to-start-on-hpet", "7")
    result = fleet.run("tune", clocksource_name="hpet", clocksource_rollback_seconds=5)
    assert (result.returncode, host.source) == (0, "hpet"), result.stdout
    assert "clocksource=hpet" in host.read("boot/grub/grub.cfg")


def test_a_benchmark_that_fails_on_one_source_is_put_on_that_source_and_ends_the_switch(fleet, tmp_path):
    host = fleet.add("one", offered="tsc hpet acpi_pm")
    host.write("opt/jvm/bin/java", HANGS_ON_HPET).chmod(0o755)
    bench = {"timer_bench_profile": "smoke", "timer_bench_languages": ["java"], "timer_bench_jvms": ["/opt/jvm"]}
    result = fleet.run("compare", **bench, timer_bench_timeout=15, clocksource_compare="all", timer_results_run_id="r")
    assert (result.returncode, host.source, host.mark) == (2, "tsc", None)
    assert "On hpet, the comparison failed" in said(result)
    assert "Not measured: acpi_pm" in said(result)
    record = json.loads((tmp_path / "results/r/hosts/one.json").read_text())
    assert {"hpet", "acpi_pm"} <= {row["what"] for row in record["skipped"]}
