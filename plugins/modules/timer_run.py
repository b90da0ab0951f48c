"""Documents the action plugin of the same name."""

from __future__ import annotations

DOCUMENTATION = r"""
module: timer_run
short_description: (Internal) Open or close a run
description:
  - V(open) checks the settings, and makes the run folder. V(sample) chooses the hosts to measure.
  - V(close) writes the report, sends the run on, and returns the C(failures) of the hosts.
author: The fleetclock maintainers (@fleetclock)
extends_documentation_fragment: fleetclock.timers.internal
options:
  stage: {description: What to do., type: str, required: true, choices: [open, sample, close]}
  kind: {description: The playbook that makes the run., type: str, default: benchmark}
  changes_hosts: {description: Whether a name that is close to a real one stops the run., type: bool, default: false}
  measures: {description: Whether to build the benchmarks., type: bool, default: false}
  judges: {description: Whether the hosts must agree on how the run is judged., type: bool, default: false}
  id_suffix: {description: Added to C(timer_results_run_id) if that is set., type: str, default: ""}
  is_last: {description: Whether the summary says what to do next., type: bool, default: true}
"""

EXAMPLES = r"""
- name: Open or close a run
  fleetclock.timers.timer_run:
    stage: open
    kind: audit
  run_once: true
"""
