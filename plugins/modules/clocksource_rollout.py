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
    choices: [open, plan, plan_again, close]
  goal:
    description: What the rollout is for. V(open) takes it.
    type: str
    default: tune
    choices: [tune, revert, compare, qualify]
  rollout:
    description: What V(open) returned. The other stages need it.
    type: str
    default: ""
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
  description: The name by which the rollout's other tasks find it. It is empty if all hosts stand for images.
  type: str
  returned: by open
has_images:
  description: Whether any host has C(clocksource_root).
  type: bool
  returned: by open
some_fail:
  description: Whether the play is to fail any host.
  type: bool
  returned: by close
turns_of:
  description: For each host, the turns that it must include. They are empty in check mode.
  type: dict
  returned: by plan
due:
  description: How many hosts are to have a turn.
  type: int
  returned: by plan
"""
