"""Documents the action plugin of the same name."""

from __future__ import annotations

DOCUMENTATION = r"""
module: clocksource_change
short_description: (Internal) Do one running host's part of a rollout
description:
  - A host that fails or is out of reach does not fail the task. The closing step fails it after the report.
author: The fleetclock maintainers (@fleetclock)
extends_documentation_fragment: fleetclock.timers.internal
options:
  stage:
    description:
      - V(check) sees to whatever an earlier run left open, and finds what this one would do.
      - V(turn) changes the host, unless the turn is not this host's or the rollout has stopped.
      - V(crash) notes that Ansible failed one of those tasks.
    type: str
    required: true
    choices: [check, turn, crash]
  turn: {description: The number of the turn., type: int, default: 0}
  error: {description: Why the task failed., type: str, default: ""}
"""

EXAMPLES = r"""
- name: Do one running host's part of a rollout
  fleetclock.timers.clocksource_change:
    stage: check
  become: true
"""
