"""The live dashboard and the watch's alerts say the same on a real InfluxDB and a real Prometheus."""

import json
import subprocess
import time
from dataclasses import replace
from datetime import timedelta

import pytest
import urllib3
import yaml

from tests.support import watched_fleet as fleet
from tests.support.frames import drawn, from_influxdb, from_prometheus, last_shown, table
from tests.support.grafana import WATCH_ALERTS
from tests.support.playbooks import ROOT
from tests.support.prometheus import RULES, running_prometheus
from tests.support.watch import WATCHDOG, Watched
from tests.support.watched_fleet import collect, firing_now

FIRING = {
    "fell-back": ["fallen"],
    "enters-kernel": ["syscalls"],
    "differs": ["dear", "odd-source"],
    "stepped": ["stepped"],
    "silent": ["failing", "stale", "withdrawn"],
    "near-misses": ["missing"],
    "cpus-disagree": ["warped"],
    "rate-near-limit": ["drifting"],
}
EARLIER_MINUTE = 90
FIRING_EARLIER = {**FIRING, "fell-back": [], "stepped": [], "silent": [], "near-misses": []}
FIRING_AT_ONCE = {"cpus-disagree": ["warped"]}
SLEWING = (39, {**FIRING_EARLIER, "differs": []})


@pytest.fixture(scope="module", params=["InfluxDB", "Prometheus"])
def page(request, grafana, watched, tmp_path_factory):
    if request.param == "InfluxDB":
        board = grafana.open("live")
        panels = [(panel, from_influxdb(board, panel)) for panel in board.board["panels"]]
    else:
        board = json.loads((ROOT / "dashboards/prometheus/live.json").read_bytes())
        series = fleet.prometheus_series(watched)
        with running_prometheus(tmp_path_factory.mktemp("prometheus"), series=series) as server:
            panels = [(panel, from_prometheus(server, board, panel, fleet.END_SECONDS)) for panel in board["panels"]]
    return {panel["title"]: frames for (panel, _), frames in zip(panels, drawn(panels))}


def test_every_panel_of_the_live_page(page):
    panels = dict(page)
    # A collector goes on reading a file that has gone stale.
    present = set(fleet.HOSTS) - {"withdrawn"}

    totals = [[*last_shown(panels.pop(title)).values()] for title in ("Hosts", "Fallen back", "Entering the kernel")]
    assert totals == [[str(len(present))], ["1"], ["2"]]
    assert sorted(table(panels.pop("Silent hosts"))[1]) == [("failing",), ("stale",), ("withdrawn",)]
    assert table(panels.pop("Hosts that fell back")) == (["Host", "Clocksource"], [("fallen", "hpet")])
    heading, rows = table(panels.pop("Hosts not on their persisted source"))
    assert heading == ["Host", "Clocksource", "Persisted"]
    assert sorted(rows) == [("fallen", "hpet", "tsc"), ("odd-source", "kvm-clock", "tsc")]
    assert table(panels.pop("Last step of the wall clock")) == (["Host", "Step"], [("stepped", "-2 s")])
    assert sorted(table(panels.pop("Near misses of the watchdog"))[1]) == [("borderline", "3"), ("missing", "3")]
    assert table(panels.pop("Offset between CPUs"))[1] == [("warped", "25 µs"), ("borderline", "900 ns")]
    assert table(panels.pop("Correction of the rate"))[1] == [("drifting", "450 ppm"), ("borderline", "390 ppm")]
    fell = time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(fleet.START_SECONDS + fleet.FELL_AT * 60))
    assert table(panels.pop("Last change of source")) == (
        ["Host", "Changed", "From", "Clocksource", "Reason"],
        [("fallen", fell, "tsc", "hpet", WATCHDOG)],
    )
    heading, rows = table(panels.pop("Cost now"))
    assert (heading, {row[0] for row in rows}) == (["Host", "Hardware", "Clocksource", "Cost"], present)
    assert rows[:2] == [("fallen", "SYS-1029P", "hpet", "600 ns"), ("syscalls", fleet.ODD_HARDWARE, "tsc", "300 ns")]
    assert last_shown(panels.pop("Dearest read on each source")) == {
        "hpet": "600 ns",
        "kvm-clock": "20 ns",
        "tsc": "300 ns",
    }
    assert not panels


@pytest.mark.parametrize(("minute", "firing"), [(fleet.MINUTES, FIRING), (EARLIER_MINUTE, FIRING_EARLIER)])
def test_grafanas_rules_fire_for_the_right_hosts(grafana, minute, firing):
    then = replace(grafana, now=fleet.END - timedelta(minutes=fleet.MINUTES - minute))

    assert {uid.removeprefix("fleetclock-watch-"): sorted(then.firing(uid)) for uid in WATCH_ALERTS} == firing


@pytest.mark.parametrize("error", [-3600, 86400], ids=["an hour back", "a day ahead"])
def test_a_host_whose_clock_has_jumped_raises_the_alerts_for_a_step_and_a_demotion(influxdb, database, tmp_path, error):
    host = Watched(tmp_path)
    host.check()
    collect(influxdb, database, host.line)
    assert firing_now(influxdb, database) == []
    # Past the minutes after a boot, in which a step is none.
    host.shift_last_check(wall=500, since_boot=500, awake=500)
    host.demote()

    host.check(wall_seconds=error)
    collect(influxdb, database, host.line)

    assert firing_now(influxdb, database) == ["fell-back", "stepped"]


def promtool(*words):
    done = subprocess.run(["promtool", *words], capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stdout + done.stderr


def test_prometheus_rules_fire_for_the_same_hosts(watched, tmp_path):
    times = range(fleet.START_SECONDS, fleet.END_SECONDS + 1, 60)
    series = [
        {"series": name, "values": " ".join(values.get(at, "stale" if at - 60 in values else "_") for at in times)}
        for name, values in fleet.prometheus_series(watched).items()
    ]
    checks = [
        {
            "expr": 'group by (alertname, instance) (ALERTS{alertstate="firing"})',
            "eval_time": f"{minute}m",
            "exp_samples": [
                {"labels": f'{{alertname="Fleetclock{name.title().replace("-", "")}",instance="{host}"}}', "value": 1}
                for name, hosts in firing.items()
                for host in hosts
            ],
        }
        for minute, firing in (SLEWING, (fleet.MINUTES, FIRING), (EARLIER_MINUTE, FIRING_EARLIER), (4, FIRING_AT_ONCE))
    ]
    tests = {
        "rule_files": [str(RULES)],
        "tests": [{"interval": "1m", "input_series": series, "promql_expr_test": checks}],
    }
    (tmp_path / "tests.yml").write_text(yaml.safe_dump(tests))

    promtool("check", "rules", "--lint-fatal", RULES)
    promtool("test", "rules", tmp_path / "tests.yml")


def test_influxdb_takes_the_line_as_written_with_the_figures_of_the_metrics(influxdb, database, tmp_path):
    host = Watched(tmp_path, cmdline="clocksource=tsc")
    host.write("sys/class/dmi/id/product_name", f"{fleet.ODD_HARDWARE}\\")
    host.log(f'{WATCHDOG} "quoted" \\x5c')
    figures = host.check()

    assert urllib3.request("POST", f"{influxdb.url}/write?db={database}", body=host.line).status == 204

    [row] = influxdb.rows("SELECT * FROM timer_watch", database)
    assert (row.pop("clocksource"), row.pop("hardware")) == ("tsc", f"{fleet.ODD_HARDWARE}/")
    assert row.pop("time") == pytest.approx(time.time() * 1000, abs=60_000)
    texts = {
        f"{name[:-4]}{key}": text for name in figures if name.endswith("_info") for key, text in figures[name].items()
    }
    assert row == {**texts, **{name: value for name, value in figures.items() if not name.endswith("_info")}}
