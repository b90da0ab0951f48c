"""Two hours of the watch's figures from a small fleet, in which each live panel and alert has something to show.

Each host's files come from the real check. Only the figures that depend on this machine or its clock are replaced.
"""

import re
from datetime import UTC, datetime, timedelta

import urllib3

from tests.support.grafana import WATCH_ALERTS, Grafana
from tests.support.synthetic import FIRST_RUN
from tests.support.watch import NEAR_MISSES, Watched

MINUTES = 120
END = FIRST_RUN + timedelta(days=31)
END_SECONDS = int(END.timestamp())
START_SECONDS = END_SECONDS - MINUTES * 60
FELL_AT, STEPPED_AT, SILENT_FROM, NEW_FROM = 110, 112, 100, 119
ODD_HARDWARE = 'Odd, "box" = 1'
# Their clocks are set an hour back and a day ahead, and one is just short of each early warning.
SOUND = ("behind", "ahead", "borderline")
WARNED = ("missing", "warped", "drifting")
HOSTS = (*SOUND, *WARNED, "fallen", "odd-source", "dear", "syscalls", "stepped", "failing", "stale", "withdrawn", "new")
_COSTS = {"dear": 1e-7, "syscalls": 3e-7}
_WALL_ERRORS = {"behind": -3600, "ahead": 86400}
_OFFSETS = {"warped": 2.5e-5, "borderline": 9e-7}
_CORRECTIONS = {"drifting": -450, "borderline": 390}
_MISSED_AT = {"missing": (95, 105, 115), "borderline": (20, 100, 110)}


def minutes_of(folder, name):
    """For each minute in which the host has files: its time, its metrics and its line."""
    offered = "kvm-clock tsc" if name == "odd-source" else "tsc hpet"
    host = Watched(folder / name, offered=offered, cmdline="clocksource=tsc", next=None)
    if name == "syscalls":
        host.write("sys/class/dmi/id/product_name", ODD_HARDWARE)
    host.check()
    for minute in range(NEW_FROM if name == "new" else 0, MINUTES + 1):
        if (name, minute) == ("withdrawn", SILENT_FROM):
            return
        _happen(host, name, minute)
        now, fallen = START_SECONDS + minute * 60, name == "fallen" and minute >= FELL_AT
        succeeded = min(now, START_SECONDS + SILENT_FROM * 60) if name in ("failing", "stale") else now
        figures = {
            "clock_read_seconds": 6e-7 if fallen else _COSTS.get(name, 2e-8),
            "clock_read_enters_kernel": int(fallen or name == "syscalls"),
            "clocksource_last_change_timestamp_seconds": START_SECONDS + FELL_AT * 60,
            "clock_last_step_seconds": -2,
            "watch_last_success_timestamp_seconds": succeeded + _WALL_ERRORS.get(name, 0),
            "cpu_offset_seconds": _OFFSETS.get(name, 0),
            # Any host's time daemon may work off an offset for some minutes.
            "clock_correction_ppm": _CORRECTIONS.get(name, 83333 if 30 < minute < 40 else 0),
        }
        metrics, line = (host.textfiles / "fleetclock.prom").read_text(), host.line.rstrip()
        for figure, value in figures.items():
            metrics = re.sub(rf"(?m)^(fleetclock_{figure}) .*", rf"\1 {value}", metrics)
            line = re.sub(rf"(?<=,){figure}=[^,]*", f"{figure}={value}", line)
        # Telegraf adds the host's tag, and InfluxDB the time.
        line = line.replace("timer_watch,", f"timer_watch,host={name},")
        yield now, metrics, f"{line} {now}000000000"


def _happen(host, name, minute):
    if (name, minute) == ("fallen", FELL_AT):
        host.demote()
    elif (name, minute) == ("stepped", STEPPED_AT):
        host.shift_last_check(wall=502, since_boot=500, awake=500)
    elif (name, minute) == ("failing", SILENT_FROM + 1):
        (host.root / "dev/kmsg").unlink()
    elif minute in _MISSED_AT.get(name, ()):
        host.log(NEAR_MISSES[minute % 3], seconds=minute * 60)
    else:
        return
    host.run()


def history(folder):
    return {name: list(minutes_of(folder, name)) for name in HOSTS}


def prometheus_series(fleet):
    """By series, its value at each time, with the labels that a scrape adds."""
    series = {}
    for name, minutes in fleet.items():
        target = f'instance="{name}",job="node"'
        series[f"up{{{target}}}"] = dict.fromkeys(range(minutes[0][0], END_SECONDS + 1, 60), "1")
        for now, metrics, _line in minutes:
            for metric, labels, value in re.findall(r"(?m)^(\w+)(?:\{(.*)\})? (\S+)$", metrics):
                series.setdefault(f"{metric}{{{','.join(filter(None, (target, labels)))}}}", {})[now] = value
    return series


def collect(influxdb, database, line):
    """Writes a host's line as Telegraf does with influx_omit_timestamp."""
    tagged = line.replace("timer_watch,", "timer_watch,host=db1,")
    assert urllib3.request("POST", f"{influxdb.url}/write?db={database}", body=tagged).status == 204


def firing_now(influxdb, database):
    grafana = Grafana(influxdb, database, datetime.now(UTC) + timedelta(seconds=1))
    return [uid.removeprefix("fleetclock-watch-") for uid in WATCH_ALERTS if grafana.firing(uid)]
