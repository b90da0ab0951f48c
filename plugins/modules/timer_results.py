"""Documents the action plugin of the same name."""

from __future__ import annotations

DOCUMENTATION = r"""
module: timer_results
short_description: (Internal) Work on run folders
description:
  - It checks the settings, and contacts no host.
author: The fleetclock maintainers (@fleetclock)
extends_documentation_fragment: fleetclock.timers.internal
options:
  job:
    description: V(suspects) names the hosts that V(regressions) would accuse, so that they can be measured again.
    type: str
    required: true
    choices: [report, publish, sync, suspects, regressions]
"""

EXAMPLES = r"""
- name: Work on run folders
  fleetclock.timers.timer_results:
    job: report
  run_once: true
"""
