"""Five weeks of a small fleet, without noise, in which each panel and alert has something to show.

A dashboard that needs other figures adds them here.
"""

import json
from dataclasses import replace
from datetime import timedelta

from ansible_collections.fleetclock.timers.plugins.plugin_utils.census.tally import census_sections
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runs.clocks import mark_cheapest
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runs.measurement import key

from tests.support.censuses import caller, heard
from tests.support.changes import EVERY_OUTCOME, write_change_run
from tests.support.java_rows import full_profile_rows
from tests.support.profiles import profile
from tests.support.span_rows import add_studies
from tests.support.synthetic import FIRST_RUN, Host, Noise, host_file, run_record, write_run

EXACT = Noise(per_measurement=0)
WEEKS = (0, 7, 14, 21, 28)
COMPARE_DAY, AUDIT_DAY, TUNE_DAY = 29, 30, 30.5
NOW = FIRST_RUN + timedelta(days=31)
ODD_NAME = 'größe (a\\b), "x" $1'
OLD_IMAGE, NEW_IMAGE = "base-2026.03", "base 2026/04"
LARGE, SMALL = "m5.2xlarge", "c6i.2xlarge"


def milliseconds(day):
    return int((FIRST_RUN + timedelta(days=day)).timestamp() * 1000)


def hosts_on(day):
    small = {"instance_type": SMALL, "relative_cost": 0.5}
    hosts = [
        Host("steady"),
        Host(ODD_NAME, **small),
        Host("slowed", kernel="6.8.0", slowdown=1.5) if day >= 21 else Host("slowed"),
        Host("fallen", clocksource="hpet", by_syscall=True, serialised=True) if day >= 28 else Host("fallen"),
        Host("mended", clocksource="hpet", by_syscall=True) if day < 28 else Host("mended"),
        Host("reimaged", image=NEW_IMAGE if day >= 14 else OLD_IMAGE, **small),
        Host("noisy", slowdown=2, weak=("steal",), **small) if day >= 28 else Host("noisy", **small),
        Host("broken", status="unreachable" if day >= 21 else "ok"),
    ]
    return [*hosts, Host("retired")] if day <= 7 else hosts


def write_story(results_dir):
    folders = [write_run(results_dir, hosts_on(day), day=day, noise=EXACT) for day in WEEKS]
    (folders[-1] / "regressions.json").write_text(json.dumps(_verdict(first_bad_run=folders[3].name)))
    _add_full_profile(folders[-1] / "hosts" / "steady.json")
    for name, verdict in (("steady", "sound"), ("fallen", "faulty")):
        path = folders[-1] / "hosts" / f"{name}.json"
        path.write_text(json.dumps(add_studies(json.loads(path.read_bytes()), verdict)))
    _write_comparison(results_dir)
    _write_profiles(results_dir)
    _add_censuses(folders)
    write_run(results_dir, [Host("steady"), Host("audited", instance_type="t3.nano")], day=AUDIT_DAY, kind="audit")
    _write_tune(results_dir)


def _add_censuses(folders):
    """One service has stopped making system calls by the last. A tune cannot help the host whose counter is faulty."""
    old_library, database = caller('ml "a".service', 1e5, "/opt/libstdc++.so.6"), caller("db.service", 2e6)
    for folder, name, callers in (
        (folders[-2], "steady", [old_library, caller("gone.service", 1e4, "/opt/gone")]),
        (folders[-1], "steady", [old_library]),
        (folders[-2], "mended", [database]),
        (folders[-1], "fallen", [database]),
    ):
        path = folder / "hosts" / f"{name}.json"
        record = json.loads(path.read_bytes())
        record["host"]["clocksource"]["available"].insert(0, "tsc")
        path.write_text(json.dumps({**record, **census_sections(heard(*callers), record)}))


def _write_tune(results_dir):
    """The newest run of all. It moves no host to another source, and so must alter no panel and no alert."""
    outcomes = {"steady": "unchanged", "slowed": "failed", "mended": "unreachable", "noisy": "waiting"}
    changes = {name: EVERY_OUTCOME[outcome] for name, outcome in {**outcomes, "reimaged": "left_alone"}.items()}
    changes["fallen"] = {"before": "hpet", "after": "hpet"}
    folder = write_change_run(results_dir, changes, timer_results_instance_type=LARGE)
    started = run_record(TUNE_DAY)["started"]
    for record in list(folder.hosts([])):
        record["run"]["started"] = record["change"]["recorded"] = started
        folder.write_host(record)


def _add_full_profile(path):
    """The rows and figures that only the full profile has. Those already there keep their values."""
    record = json.loads(path.read_bytes())
    rows = {key(row): row for row in full_profile_rows()}
    rows.update({key(row): {**rows.get(key(row), {}), **row} for row in record["measurements"]})
    mark_cheapest(rows.values())
    path.write_text(json.dumps({**record, "measurements": list(rows.values())}))


def _write_comparison(results_dir):
    """Newer than the last benchmark, and holding dreadful figures for a source that the host does not run on."""
    host = Host("steady")
    path = write_run(results_dir, [host], day=COMPARE_DAY, noise=EXACT, kind="compare") / "hosts" / "steady.json"
    record = json.loads(path.read_bytes())
    tried = replace(host, clocksource="acpi_pm", by_syscall=True, slowdown=2)
    record["measurements"] += host_file(tried, run_record(COMPARE_DAY), noise=EXACT)["measurements"]
    path.write_text(json.dumps(record))


def _write_profiles(results_dir):
    for day, share in ((26, 0.4), (27, 0.32)):
        host = Host("mended", clocksource="hpet", by_syscall=True)
        path = write_run(results_dir, [host], day=day, kind="profile") / "hosts" / "mended.json"
        estimate = {"clocksource": "tsc", "cores_regained": 2.4}
        sections = {"measurements": [], "findings": [], "profile": profile(share, estimate=estimate)}
        path.write_text(json.dumps({**json.loads(path.read_bytes()), **sections}))


def _verdict(first_bad_run):
    common = {"instance_type": LARGE, "image": OLD_IMAGE, "group": LARGE, "subject": "clocksource calls"}
    of_host = {
        "host": "slowed",
        "kind": "history",
        "message": "Slower than before.",
        "ratio": 1.5,
        "first_bad_run": first_bad_run,
        "changes": [{"what": "kernel", "before": "6.1.0", "after": "6.8.0"}],
    }
    of_group = {"host": None, "kind": "group", "message": "All slower.", "ratio": 1.2}
    return {"schema": 1, "verdict": "fail", "regressions": [{**common, **of_host}, {**common, **of_group}]}
