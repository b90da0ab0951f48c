from __future__ import annotations

DOCUMENTATION = r"""
module: timer_report
short_description: Write a run's report, CSVs and to-do lists
description:
  - Works from the run folder alone, rebuilds C(index.html) beside it, and prints a summary.
  - Use it with C(run_once).
  - If a host file is damaged, it reports on the others and then fails.
author: The fleetclock maintainers (@fleetclock)
extends_documentation_fragment: fleetclock.timers.runs
options:
  run_id:
    description: The run's name. If empty, the newest run.
    type: str
    default: ""
  acknowledgements:
    description: A YAML file on the controller that lists accepted findings. It replaces the copy that the run has.
    type: str
    default: ""
"""

EXAMPLES = r"""
- name: Write the report
  fleetclock.timers.timer_report:
    dir: results
  run_once: true
"""

RETURN = r"""
report:
  description: The path of report.html.
  type: str
  returned: success
run_id:
  description: The name of the run.
  type: str
  returned: success
unreachable_percent:
  description: The share of the run's hosts that could not be reached.
  type: float
  returned: success
"""
