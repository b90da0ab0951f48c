"""Documents the action plugin of the same name."""

from __future__ import annotations

DOCUMENTATION = r"""
module: clocksource_rollout
short_description: (Internal) Open, plan or finish a rollout
description:
  - It runs once for all hosts of the open run, and contacts none.
author: The fleetclock maintainers (@fleetclock)
extends_documentation_fragment: fleetclock.timers.internal
options:
  stage:
    description: V(plan) and V(plan_again) return C(turns_of), which has the turns that each host must include.
    type: str
    required: true
    choices: [open, plan, plan_again, finish]
"""

EXAMPLES = r"""
- name: Open, plan or finish a rollout
  fleetclock.timers.clocksource_rollout:
    stage: open
  run_once: true
"""
