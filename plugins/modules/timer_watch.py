from __future__ import annotations

DOCUMENTATION = r"""
module: timer_watch
short_description: (Internal) Install or remove the check that runs each minute
version_added: 0.1.0
description:
  - Builds the check for the host on the controller, and calls M(fleetclock.timers.timer_watch_host).
  - Reads the C(timer_watch_) variables. Supports check mode and diff mode.
author: The fleetclock maintainers (@fleetclock)
extends_documentation_fragment: fleetclock.timers.internal.timer_watch
options:
  root:
    description: A mounted image to change in place of the host.
    type: str
  builder:
    description: The host builds an image, so nothing is started.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Watch the clock
  fleetclock.timers.timer_watch:
  become: true
"""

RETURN = r"""
paths:
  description: The files that were changed, or in check mode would be.
  type: list
  elements: str
  returned: success
"""
