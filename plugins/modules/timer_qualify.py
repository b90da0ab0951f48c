from __future__ import annotations

DOCUMENTATION = r"""
module: timer_qualify
short_description: (Internal) Judge the instance types of a qualify run
version_added: 0.1.0
description:
  - Runs on the controller, and writes C(qualification.json) into the run folder.
  - Without O(run) it only checks that the incumbent can be found and that the hosts may be rebooted.
author: The fleetclock maintainers (@fleetclock)
extends_documentation_fragment:
  - fleetclock.timers.internal.clocksource
  - fleetclock.timers.runs
options:
  baseline_run:
    description: The run that measured the incumbent type. If empty, the newest that did.
    type: str
    default: ""
  incumbent_type:
    description: The incumbent type. It may be empty if O(baseline_run) holds only one.
    type: str
    default: ""
  strict:
    description: Whether an inconclusive verdict counts as a failure.
    type: bool
    default: false
  run:
    description: The run to judge, as the fact C(timer_results_run) holds it.
    type: dict
"""

EXAMPLES = r"""
- name: Judge the new types
  fleetclock.timers.timer_qualify:
    dir: results
    incumbent_type: m5.large
    run: "{{ timer_results_run }}"
  run_once: true
"""

RETURN = r"""
types:
  description: Each instance type with its verdict, its reasons and the clocksource to bake.
  type: list
  elements: dict
  returned: when a run was judged
failure:
  description: Why a pipeline should stop; empty if it need not.
  type: str
  returned: success
"""
