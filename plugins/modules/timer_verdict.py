from __future__ import annotations

DOCUMENTATION = r"""
module: timer_verdict
short_description: (Internal) Fail a host that the run could not measure
description:
  - Reads the host's file on the controller, and gives the host the status that it records.
author: The fleetclock maintainers (@fleetclock)
extends_documentation_fragment:
  - fleetclock.timers.internal.run
  - fleetclock.timers.runs.open
options:
  unreachable_percent:
    description: The share of the run's hosts that could not be reached, to be held against the run's limit.
    type: float
    default: 0
  max_unreachable_percent:
    description: This host's own limit on that share, in place of the run's.
    type: float
  fail_on:
    description: The severity of finding from which this host fails, in place of the run's.
    type: str
    choices: [never, info, warning, critical]
"""

EXAMPLES = r"""
- name: Fail the hosts without results
  fleetclock.timers.timer_verdict:
    run: "{{ timer_results_run }}"
"""

RETURN = r"""
msg:
  description: The cause.
  type: str
  returned: when the host failed or could not be reached
"""
