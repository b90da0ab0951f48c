"""Two hours of the watch's figures from a small fleet, in which each live panel and alert has something to show.

Each host's files come from the real check. Only the figures that depend on this machine or its clock are replaced.
"""

import re
from datetime import timedelta

from tests.support.synthetic import FIRST_RUN
from tests.support.watch import Watched

MINUTES = 120
END = FIRST_RUN + timedelta(days=31)
END_SECONDS = int(END.timestamp())
START_SECONDS = END_SECONDS - MINUTES * 60
FELL_AT, STEPPED_AT, SILENT_FROM, NEW_FROM = 110, 112, 100, 119
ODD_HARDWARE = 'Odd, "box" = 1'
SOUND = ("sound-1", "sound-2", "sound-3")
HOSTS = (*SOUND, "fallen", "odd-source", "dear", "syscalls", "stepped", "failing", "stale", "withdrawn", "new")
_COSTS = {"dear": 1e-7, "syscalls": 3e-7}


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
            "watch_last_success_timestamp_seconds": succeeded,
        }
        metrics, line = (host.textfiles / "fleetclock.prom").read_text(), host.line.rpartition(" ")[0]
        for figure, value in figures.items():
            metrics = re.sub(rf"(?m)^(fleetclock_{figure}) .*", rf"\1 {value}", metrics)
            line = re.sub(rf"(?<=,){figure}=[^,]*", f"{figure}={value}", line)
        # Telegraf adds the host's tag. The line of a file that has gone stale keeps its time.
        line = line.replace("timer_watch,", f"timer_watch,host={name},")
        yield now, metrics, f"{line} {succeeded if name == 'stale' else now}000000000"


def _happen(host, name, minute):
    if (name, minute) == ("fallen", FELL_AT):
        host.demote()
    elif (name, minute) == ("stepped", STEPPED_AT):
        host.shift_last_check(wall=502, since_boot=500, awake=500)
    elif (name, minute) == ("failing", SILENT_FROM + 1):
        (host.root / "dev/kmsg").unlink()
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
