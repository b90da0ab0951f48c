"""Documents the action plugin of the same name."""

from __future__ import annotations

DOCUMENTATION = r"""
module: clocksource_record
short_description: (Internal) Write the outcome of a rollout into a host's file
version_added: 0.1.0
description:
  - Its options may change in any release.
  - Records a failure and the sources that were left out. It contacts no host.
author: The fleetclock maintainers (@fleetclock)
extends_documentation_fragment: fleetclock.timers.internal.clocksource
options:
  rollout:
    description: What M(fleetclock.timers.clocksource_rollout) returned when it opened the rollout.
    type: dict
    required: true
  error:
    description: In a rescue, why the task failed. It is only noted then, and no file is written.
    type: str
"""

EXAMPLES = r"""
- name: Record the outcome
  fleetclock.timers.clocksource_record:
    rollout: "{{ clocksource_opened.rollout }}"
  register: clocksource_outcome
"""

RETURN = r"""
status:
  description: One of ok, failed, unreachable and, if the host's turn never came, waiting.
  type: str
  returned: success
error:
  description: The cause, unless the status is ok.
  type: str
  returned: success
"""
