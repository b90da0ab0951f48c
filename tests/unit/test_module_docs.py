"""Users are sent to the roles' entry points, so every module says that it is internal."""

import json

from tests.support.playbooks import BIN, ROOT, run_in_clone


def test_every_module_is_marked_as_internal():
    shown = run_in_clone([BIN / "ansible-doc", "--json", "--list", "fleetclock.timers"])
    summaries = json.loads(shown.stdout)
    assert len(summaries) == len(list(ROOT.glob("plugins/modules/*.py")))
    assert [name for name, summary in summaries.items() if not summary.startswith("(Internal) ")] == []
