"""Documents the action plugin of the same name."""

from __future__ import annotations

DOCUMENTATION = r"""
module: clocksource_record
short_description: Write the outcome of a comparison into a host's file
version_added: 0.1.0
description:
  - Internal to the C(clocksource) role. Its options may change in any release.
  - Records a failure and the sources that were left out. It contacts no host.
author: The fleetclock maintainers (@fleetclock)
options:
  status:
    description: How the host fared.
    type: str
    required: true
    choices: [ok, failed, unreachable, waiting]
  error:
    description: The cause, unless O(status=ok).
    type: str
  left_out:
    description: The sources that were asked for and not measured, each with the reason.
    type: dict
    default: {}
"""

EXAMPLES = r"""
- name: Record the outcome
  fleetclock.timers.clocksource_record:
    status: failed
    error: The health command failed.
"""

RETURN = r""" # """
