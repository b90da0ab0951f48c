"""Made-up profiles, and the comparisons that estimates come from."""

import json
from dataclasses import replace

from tests.support.synthetic import Host, Noise, host_file, run_record

ON_HPET = Host("db", clocksource="hpet", by_syscall=True)


def profile(share, *, cores=8.0, **fields):
    return {
        "target": "unit db.service",
        "clock_cpu_share": share,
        "ci_low": share * 0.9,
        "ci_high": min(share * 1.1, 1),
        "cores": cores,
        "clock_cores": share * cores,
        "syscalls_per_second": 1e6,
        "samples": 3000,
        "callers": [{"process": "db", "name": "stamp", "share": share}],
        **fields,
    }


def profiled(share, host=ON_HPET, *, day=1, **fields):
    record = host_file(host, run_record(day, kind="profile"))
    record["host"]["clocksource"]["available"] = ["tsc", "kvm-clock", "hpet"]
    return {**record, "measurements": [], "profile": profile(share, **fields)}


def compared(host=ON_HPET, *, day=0, **costs):
    """Every call on a source has the cost given for it, by system call on hpet alone."""
    run = run_record(day, kind="compare")
    record = {**host_file(host, run), "measurements": []}
    for source, cost in costs.items():
        rows = host_file(replace(host, clocksource=source, by_syscall=source == "hpet"), run, noise=Noise(0))
        record["measurements"] += [{**row, "ns_per_call": {"median": cost}} for row in rows["measurements"]]
    return record


def write_records(results_dir, *records):
    """One run. Returns its folder."""
    folder = results_dir / records[0]["run"]["id"]
    (folder / "hosts").mkdir(parents=True)
    for record in records:
        (folder / "hosts" / f"{record['host']['name']}.json").write_text(json.dumps(record))
    return folder
