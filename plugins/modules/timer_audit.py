"""Documents the action plugin of the same name."""

from __future__ import annotations

DOCUMENTATION = r"""
module: timer_audit
short_description: (Internal) Audit a host and write its file
description:
  - Fetches files through the host's shell, and judges them on the controller. The host needs no Python.
  - A host that fails or is out of reach does not fail the task. The closing step fails it after the report.
author: The fleetclock maintainers (@fleetclock)
extends_documentation_fragment: fleetclock.timers.internal
options:
  after_reboot:
    description: Keep the first audit, and record in the section C(reboot) how this one differs.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Audit a host and write its file
  fleetclock.timers.timer_audit:
"""
