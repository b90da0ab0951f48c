"""How close a census comes to services' known rates, as an audit takes it."""

import tempfile
from contextlib import ExitStack
from pathlib import Path

from tests.support.audits import audit_of
from tests.support.censuses import OLD_LIBRARY, build_service, named_copy, unit
from tests.support.conda import conda_package

SECONDS, MAX_ERROR = 5, 0.1
# Starts 200 processes a second, each of which makes 1,000 calls.
LAUNCHER = """
import subprocess, sys, time
began = time.monotonic()
for number in range(10**6):
    time.sleep(max(0, began + number / 200 - time.monotonic()))
    subprocess.run([sys.argv[1], "direct", "0", "1000"])
"""


def main() -> bool:
    passed = True
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        service, old = build_service(folder), {"LD_LIBRARY_PATH": str(conda_package(OLD_LIBRARY) / "lib")}
        # Each has its command, its environment, its system calls a second, and their cause.
        three = {
            "old-libstdc++": ([service, "chrono", 100_000], old, 100_000, "library"),
            "direct": ([service, "direct", 50_000], {}, 50_000, "program"),
            "vdso": ([service, "chrono", 200_000], {}, 0, None),
        }
        brief = {"1000-brief": (["python3", "-c", LAUNCHER, named_copy(service, "brief")], {}, 200_000, "program")}
        for services in (three, brief):
            with ExitStack() as stack:
                units = {kind: stack.enter_context(unit(kind, *one[0], **one[1])) for kind, one in services.items()}
                record = audit_of("inventories/local", folder, timer_bench_census_seconds=SECONDS)
            rows = {row["service"]: row for row in record["census"]}
            for kind, (_command, _environment, rate, cause) in services.items():
                row = rows.get(units[kind].name, {"calls_per_second": 0, "cause": None})
                print(f"{kind}: {row['calls_per_second']:,.0f} calls a second of {rate:,}, cause {row['cause']}")
                passed &= row["cause"] == cause and abs(row["calls_per_second"] - rate) <= MAX_ERROR * rate
    print(f"The target is within {MAX_ERROR:.0%}, in a census of {SECONDS} s")
    return passed
