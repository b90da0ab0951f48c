from __future__ import annotations

DOCUMENTATION = r"""
module: timer_sample
short_description: (Internal) Choose a few hosts of each instance type
description:
  - Marks the other hosts of the run as outside the sample. Use it with C(run_once), after their facts are recorded.
author: The fleetclock maintainers (@fleetclock)
extends_documentation_fragment:
  - fleetclock.timers.internal.timer_bench
  - fleetclock.timers.runs.open
options:
  size:
    description: >-
      How many hosts of each instance type to measure, or 0 for all. If unset, each host's
      C(timer_bench_sample), and the hosts that share a number are sampled among themselves.
    type: int
"""

EXAMPLES = r"""
- name: Choose the sample
  fleetclock.timers.timer_sample:
    run: "{{ timer_results_run }}"
    size: 3
  run_once: true
"""

RETURN = r"""
msg:
  description: How many hosts were chosen.
  type: str
  returned: success
"""
