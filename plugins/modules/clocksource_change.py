"""Documents the action plugin of the same name."""

from __future__ import annotations

DOCUMENTATION = r"""
module: clocksource_change
short_description: Take a running host through one stage of a change of clocksource
version_added: 0.1.0
description:
  - Internal to the C(clocksource) role. Its options may change in any release.
  - A host that cannot be reached fails the task, so that C(rescue) runs and the rollout stops.
author: The fleetclock maintainers (@fleetclock)
options:
  stage:
    description: What to do. Only V(preflight) runs in check mode.
    type: str
    required: true
    choices: [preflight, switch, prepare_boot, verify_boot, undrain, abandon, recheck, revert, borrow, give_back]
  settings:
    description: The role's variables without their prefix, and the C(goal), which is tune, revert or compare.
    type: dict
    required: true
  outlook:
    description: The result of the preflight stage. All other stages need it.
    type: dict
  earlier:
    description:
      - For V(verify_boot) the result of V(switch), and for V(give_back) that of V(borrow).
      - For V(abandon), the C(error) that led to it.
      - For V(borrow), the source's C(name) and the benchmark's C(busy_lock).
    type: dict
    default: {}
"""

EXAMPLES = r"""
- name: Check the host
  fleetclock.timers.clocksource_change:
    stage: preflight
    settings: "{{ clocksource_settings }}"
  become: true
  register: clocksource_outlook
"""

RETURN = r"""
due:
  description: Whether the host needs a turn in the rollout.
  type: bool
  returned: by preflight
vanished:
  description: True if the host could not be reached.
  type: bool
  returned: failure
"""
