"""Documents the action plugin of the same name."""

from __future__ import annotations

DOCUMENTATION = r"""
module: timer_profile
short_description: (Internal) Profile a host and write its file
description:
  - A host that fails or is out of reach does not fail the task. The closing step fails it after the report.
author: The fleetclock maintainers (@fleetclock)
extends_documentation_fragment: fleetclock.timers.internal
options:
  plan:
    description: Only find the earlier runs that the profiles are held against. Run this once, and first.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Profile a host and write its file
  fleetclock.timers.timer_profile:
"""
