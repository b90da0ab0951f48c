from __future__ import annotations

DOCUMENTATION = r"""
module: timer_open_run
short_description: (Internal) Start a run folder
description:
  - Makes the folder on the controller, with a file for each host of the play. Use it with C(run_once).
author: The fleetclock maintainers (@fleetclock)
extends_documentation_fragment:
  - fleetclock.timers.internal.run
  - fleetclock.timers.runs
  - fleetclock.timers.bucket
options:
  run_id:
    description: The run's name. If empty, the time in UTC.
    type: str
    default: ""
  kind:
    description: The playbook that makes the run.
    type: str
    default: benchmark
  profile:
    description: The benchmark profile, if the run measures.
    type: str
  labels:
    description: Free tags.
    type: dict
    default: {}
  resume:
    description: Finish the run named by O(run_id), rather than start one.
    type: bool
    default: false
  slice:
    description: Add this play's hosts to the run named by O(run_id), which other jobs write to as well.
    type: bool
    default: false
  max_unreachable_percent:
    description: The share of hosts that may be unreachable before M(fleetclock.timers.timer_verdict) fails them.
    type: float
    default: 0
  fail_on:
    description: The severity of finding from which M(fleetclock.timers.timer_verdict) fails a host.
    type: str
    default: never
    choices: [never, info, warning, critical]
  acknowledgements:
    description: A YAML file on the controller that lists accepted findings. The run keeps a copy.
    type: str
    default: ""
  as_fact:
    description: >-
      Also return RV(run) as the fact C(timer_results_run). Ansible makes a variable of it only if it injects facts, and
      a fact cache keeps it for later runs.
    type: bool
    default: true
"""

EXAMPLES = r"""
- name: Open the run
  fleetclock.timers.timer_open_run:
    dir: results
  register: opened
  run_once: true
"""

RETURN = r"""
run:
  description: The run's C(id), C(path), C(started) and C(kind).
  type: dict
  returned: success
"""
