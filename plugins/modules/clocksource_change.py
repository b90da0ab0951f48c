"""Documents the action plugin of the same name."""

from __future__ import annotations

DOCUMENTATION = r"""
module: clocksource_change
short_description: (Internal) Check a running host before a rollout, or take it through its turn
version_added: 0.1.0
description:
  - Its options may change in any release.
  - A host that cannot be reached fails the task, so that C(rescue) runs and the rollout stops.
author: The fleetclock maintainers (@fleetclock)
extends_documentation_fragment: fleetclock.timers.internal.clocksource
options:
  rollout:
    description: What M(fleetclock.timers.clocksource_rollout) returned when it opened the rollout.
    type: dict
    required: true
  turn:
    description:
      - The number of the turn. The task is skipped if the turn is not this host's, or the rollout has stopped.
      - Without it the host is checked, after whatever an earlier run left open there has been seen to.
    type: int
"""

EXAMPLES = r"""
- name: Check the host
  fleetclock.timers.clocksource_change:
    rollout: "{{ clocksource_opened.rollout }}"
  become: true
"""

RETURN = r""" # """
