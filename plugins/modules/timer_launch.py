"""Documents the action plugin of the same name."""

from __future__ import annotations

DOCUMENTATION = r"""
module: timer_launch
short_description: (Internal) Launch instances of an image, qualify them and terminate them
description:
  - It runs on the controller, and first removes what earlier launches have left past its expiry.
author: The fleetclock maintainers (@fleetclock)
extends_documentation_fragment: fleetclock.timers.internal
options:
  sweep_only:
    description: Only remove what has expired.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Qualify an image
  fleetclock.timers.timer_launch:
  run_once: true
"""
