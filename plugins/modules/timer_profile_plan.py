from __future__ import annotations

DOCUMENTATION = r"""
module: timer_profile_plan
short_description: (Internal) Check the profile's variables, and find earlier runs
version_added: 0.1.0
description:
  - Runs once, on the controller. One host's mistaken C(timer_profile_) variable stops the run before it starts.
author: The fleetclock maintainers (@fleetclock)
extends_documentation_fragment:
  - fleetclock.timers.internal.timer_profile
  - fleetclock.timers.runs
options:
  before:
    description: The profile run to show as before, for all hosts. If empty, each host has its own.
    type: str
    default: ""
"""

EXAMPLES = r"""
- name: Plan the profile
  fleetclock.timers.timer_profile_plan:
    dir: results
  register: plan
  run_once: true
"""

RETURN = r"""
earlier:
  description: The earlier comparisons and profiles, for M(fleetclock.timers.timer_profile).
  type: dict
  returned: success
"""
