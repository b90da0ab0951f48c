"""The gain that a census promises on a lab guest on hpet, against what profiles measure across the tune."""

import tempfile
from pathlib import Path

from lab.inventory import write_inventory
from tests.support import lab
from tests.support.censuses import census_and_tune
from tests.support.workloads import start_order_service

MAX_ERROR = 1 / 3


def main() -> bool:
    with tempfile.TemporaryDirectory() as name, lab.running("grub", Path(name, "lab")) as guest:
        folder = Path(name)
        start_order_service(guest, folder)
        inventory = write_inventory(folder / "hosts.yml", {"grub": guest})
        audit, change, measured = census_and_tune(guest, inventory, folder / "runs")
    row, cost = audit["census"][0], audit["census_summary"]["cost_ns"]
    print(f"{row['service']}: {row['calls_per_second']:,.0f} calls a second, at {cost:,.0f} ns")
    print(f"Cores: {row['cores_regained']:.2f} promised, {change['cores_won']:.2f} recorded, {measured:.2f} measured")
    print(f"The target is within {MAX_ERROR:.0%}")
    return abs(row["cores_regained"] / measured - 1) <= MAX_ERROR
