"""Documents the action plugin of the same name."""

from __future__ import annotations

DOCUMENTATION = r"""
module: clocksource_change
short_description: (Internal) Do one running host's part of a rollout
version_added: 0.1.0
description:
  - Its options may change in any release.
  - Only the stage V(verdict) fails, so that the play reaches the end of the rollout.
author: The fleetclock maintainers (@fleetclock)
extends_documentation_fragment: fleetclock.timers.internal.clocksource
options:
  rollout:
    description: What M(fleetclock.timers.clocksource_rollout) returned when it opened the rollout.
    type: str
    required: true
  stage:
    description:
      - V(check) sees to whatever an earlier run left open, and finds what this one would do.
      - V(turn) changes the host, unless the turn is not this host's or the rollout has stopped.
      - V(crash) notes that Ansible failed one of those tasks.
    type: str
    required: true
    choices: [check, turn, crash, verdict]
  turn: {description: The number of the turn., type: int, default: 0}
  error: {description: Why the task failed., type: str, default: ""}
"""

EXAMPLES = r"""
- name: Check the host
  fleetclock.timers.clocksource_change:
    rollout: "{{ clocksource_opened.rollout }}"
    stage: check
  become: true
"""

RETURN = r""" # """
