"""Documents the action plugin of the same name."""

from __future__ import annotations

DOCUMENTATION = r"""
module: timer_settings
short_description: (Internal) Check the settings of every host
description:
  - For a role that changes hosts and makes no run. It contacts no host.
author: The fleetclock maintainers (@fleetclock)
extends_documentation_fragment: fleetclock.timers.internal
"""

EXAMPLES = r"""
- name: Check the settings of every host
  fleetclock.timers.timer_settings:
  run_once: true
"""
