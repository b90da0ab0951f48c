"""Documents the action plugin of the same name."""

from __future__ import annotations

DOCUMENTATION = r"""
module: clocksource_rollout
short_description: Plan the order in which hosts change their clocksource
version_added: 0.1.0
description:
  - Internal to the C(clocksource) role. Its options may change in any release.
  - Reads each host's C(clocksource_outlook), and prints the canaries and batches. It contacts no host.
author: The fleetclock maintainers (@fleetclock)
options:
  settings:
    description: As for M(fleetclock.timers.clocksource_change).
    type: dict
    required: true
"""

EXAMPLES = r"""
- name: Plan the rollout
  fleetclock.timers.clocksource_rollout:
    settings: "{{ clocksource_settings }}"
  run_once: true
  register: clocksource_plan
"""

RETURN = r"""
turns_of:
  description: For each host, the turns that it must include. They are empty in check mode.
  type: dict
  returned: success
obstacle:
  description: Why no host may be changed, or null.
  type: str
  returned: success
"""
