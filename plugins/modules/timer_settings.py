from __future__ import annotations

DOCUMENTATION = r"""
module: timer_settings
short_description: (Internal) Check the inventory and the settings of every host
description:
  - Fails if an inventory source did not load, or if a host has a value that cannot be converted or is out of range.
  - Reports unknown variables that look like ours, and hosts that disagree on a setting of which a run has one value.
  - In one of the collection's roles it checks the values that the role uses, and elsewhere those of all roles.
  - It contacts no host. Use it with C(run_once), so that a failure stops every host of the play.
author: The fleetclock maintainers (@fleetclock)
extends_documentation_fragment: fleetclock.timers.internal
options:
  changes_hosts:
    description: Whether the play changes hosts. If so, a name that is close to a real one fails the task.
    type: bool
    required: true
  judges:
    description: >-
      Whether the play ends in a verdict that gates a pipeline. If so, the task fails where the first host's settings
      would drop another's strictness or baseline.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Check the settings
  fleetclock.timers.timer_settings:
    changes_hosts: true
  run_once: true
"""

RETURN = r"""
hosts:
  description: How many hosts were checked.
  type: int
  returned: success
"""
