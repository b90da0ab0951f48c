"""Documents the action plugin of the same name."""

from __future__ import annotations

DOCUMENTATION = r"""
module: timer_verdict
short_description: (Internal) Fail a host
description:
  - It takes one of the C(failures) that M(fleetclock.timers.timer_run) has returned.
author: The fleetclock maintainers (@fleetclock)
extends_documentation_fragment: fleetclock.timers.internal
options:
  message: {description: The cause., type: str, required: true}
  unreachable: {description: Whether the host was out of reach., type: bool, required: true}
"""

EXAMPLES = r"""
- name: Fail a host
  fleetclock.timers.timer_verdict:
    message: The host gave no answer.
    unreachable: true
"""
