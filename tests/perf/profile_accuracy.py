"""The reported share against the one that each program measures itself, at the default rate."""

import tempfile

from tests.support.workloads import Workloads, running

SECONDS, MAX_POINTS = 10, 5


def main() -> bool:
    worst = 0.0
    with tempfile.TemporaryDirectory() as folder:
        workloads = Workloads(folder)
        for language in ("c", "java"):
            for percent in (0, 30, 90):
                with running(getattr(workloads, language)(percent)) as program:
                    sections, own = program.profiled(seconds=SECONDS)
                found = sections["profile"]
                worst = max(worst, 100 * abs(found["clock_cpu_share"] - own))
                interval = f"{found['ci_low']:.1%} to {found['ci_high']:.1%}"
                print(f"{language:5} measured {own:6.1%}, reported {found['clock_cpu_share']:6.1%} ({interval})")
    print(f"Worst difference: {worst:.1f} points; the target is {MAX_POINTS}")
    return worst <= MAX_POINTS
