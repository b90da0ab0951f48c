from __future__ import annotations

DOCUMENTATION = r"""
module: timer_profile
short_description: (Internal) Profile a host, and write its file and its folded stacks
version_added: 0.1.0
description:
  - Calls M(fleetclock.timers.timer_perf) with the host's C(timer_profile_) variables, and adds the estimate and the
    earlier profile on the controller.
  - The task succeeds even if the host does not, so that the report is written.
author: The fleetclock maintainers (@fleetclock)
extends_documentation_fragment: fleetclock.timers.internal.timer_profile
options:
  earlier:
    description: What M(fleetclock.timers.timer_profile_plan) returned under this name.
    type: dict
    required: true
  run:
    description: The variable C(timer_results_run).
    type: dict
    required: true
"""

EXAMPLES = r"""
- name: Profile
  fleetclock.timers.timer_profile:
    run: "{{ timer_results_run }}"
    earlier: "{{ plan.earlier }}"
  become: true
"""

RETURN = r"""
error:
  description: Why there is no profile; null if there is one.
  type: str
  returned: always
status:
  description: The host's status in its file.
  type: str
  returned: always
"""
