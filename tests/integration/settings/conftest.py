import json
import sys

import pytest


@pytest.fixture
def inventory(tmp_path):
    """Writes an inventory whose hosts are all this machine, in the order given."""

    def write(**hosts):
        shared = {
            "ansible_connection": "local",
            "ansible_python_interpreter": sys.executable,
            "timer_bench_profile": "smoke",
            "timer_bench_languages": ["c"],
            "timer_bench_max_workers": 1,
            "timer_bench_work_dir": str(tmp_path / "work"),
            "timer_results_dir": str(tmp_path / "results"),
            "timer_results_run_id": "run",
        }
        path = tmp_path / "hosts.json"
        path.write_text(json.dumps({"all": {"vars": shared, "hosts": hosts}}))
        return path

    return write
