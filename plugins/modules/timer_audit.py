from __future__ import annotations

DOCUMENTATION = r"""
module: timer_audit
short_description: (Internal) Audit a host and write its file, with findings and advice
version_added: 0.1.0
description:
  - Fetches files through the host's shell, and judges them on the controller. The host needs no Python.
  - A host that fails or cannot be reached does not fail the task. M(fleetclock.timers.timer_verdict) fails it later.
author: The fleetclock maintainers (@fleetclock)
extends_documentation_fragment:
  - fleetclock.timers.internal.clocksource
  - fleetclock.timers.runs.open
options:
  after_reboot:
    description: Keep the first audit, and record in the section C(reboot) how this one differs.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Audit
  fleetclock.timers.timer_audit:
    run: "{{ timer_results_run }}"
"""

RETURN = r"""
status:
  description: V(ok), V(failed) or V(unreachable).
  type: str
  returned: always
error:
  description: The cause, unless the status is V(ok).
  type: str
  returned: always
"""
