"""Documents the action plugin of the same name."""

from __future__ import annotations

DOCUMENTATION = r"""
module: clocksource_rollout
short_description: (Internal) Open, plan or close a rollout
version_added: 0.1.0
description:
  - Its options may change in any release.
  - It runs once for all hosts, and contacts none.
author: The fleetclock maintainers (@fleetclock)
extends_documentation_fragment: fleetclock.timers.internal.clocksource
options:
  stage:
    description: V(plan) prints the canaries and batches, and V(close) the table of what was changed.
    type: str
    required: true
    choices: [open, plan, close]
  goal:
    description: What the rollout is for. V(open) needs it.
    type: str
    choices: [tune, revert, compare, qualify]
  rollout:
    description: What V(open) returned. The other stages need it.
    type: dict
"""

EXAMPLES = r"""
- name: Open the rollout
  fleetclock.timers.clocksource_rollout:
    stage: open
    goal: tune
  run_once: true
  register: clocksource_opened
"""

RETURN = r"""
rollout:
  description: What the rollout's other tasks need to know of it.
  type: dict
  returned: by open
turns_of:
  description: For each host, the turns that it must include. They are empty in check mode.
  type: dict
  returned: by plan
due:
  description: How many hosts are to have a turn.
  type: int
  returned: by plan
"""
