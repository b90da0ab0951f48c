"""Documents the action plugin of the same name."""

from __future__ import annotations

DOCUMENTATION = r"""
module: timer_qualify
short_description: (Internal) Judge the instance types of a run
description:
  - It contacts no host, and returns the C(failure) with which the play is to end, if any.
author: The fleetclock maintainers (@fleetclock)
extends_documentation_fragment: fleetclock.timers.internal
options:
  plan:
    description: Only check that the hosts may be rebooted, and that the incumbent is there.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Judge the instance types of a run
  fleetclock.timers.timer_qualify:
  run_once: true
"""
