"""Documents the action plugin of the same name."""

from __future__ import annotations

DOCUMENTATION = r"""
module: regressions
short_description: Find the hosts and groups whose clocks got slower
version_added: 0.1.0
description:
  - Judges one run against each host's history, its peers, and each group's past or a named baseline.
  - Writes C(regressions.json) and C(regressions.xml) (JUnit) into the run's folder, and rebuilds its report.
  - With O(url), earlier runs that the folder lacks are read from InfluxDB.
  - Runs on the controller and contacts no host. In check mode it judges and writes nothing.
  - A regression does not fail this task, so that the verdicts can be published first. Fail on RV(failure).
options:
  results_dir:
    description: The folder that holds the runs.
    type: str
    required: true
  run_id:
    description: The run to judge. Without it, the newest one that set out to measure.
    type: str
  own_runs:
    description:
      - Where this command has measured the play's hosts, judge each of their newest runs in place of O(run_id).
      - Without O(run_id), a play on other hosts judges the runs of all hosts that were measured.
    type: bool
    default: false
  baseline_run:
    description: A run to hold each group against, in place of its own past.
    type: str
  baseline_image:
    description: An image to hold each group against, in place of its own past.
    type: str
  acknowledgements:
    description: A YAML file on the controller that lists accepted regressions and findings.
    type: str
  strict:
    description: Whether an inconclusive verdict is a failure too.
    type: bool
    default: false
  min_slowdown_percent:
    description: The smallest slowdown that is reported.
    type: float
    default: 10
  bad_runs:
    description: How many slow runs in a row make a regression.
    type: int
    default: 1
  groups_only:
    description: Whether single hosts are only noted.
    type: bool
    default: false
  suspects_only:
    description: Write no verdict, and return only RV(suspects).
    type: bool
    default: false
extends_documentation_fragment:
  - fleetclock.timers.influxdb
requirements:
  - ruptures and pygal, on the controller
author:
  - The fleetclock maintainers (@fleetclock)
"""

EXAMPLES = r"""
- name: Hold the newest run against the image in service
  fleetclock.timers.regressions:
    results_dir: results
    baseline_image: base-2026.03
    strict: true
  run_once: true
  register: gate
  failed_when: gate.failure is not none
"""

RETURN = r"""
run:
  description: The C(id), C(path), C(started) and C(kind) of the run that was judged, or of the worst one.
  returned: success
  type: dict
runs:
  description: The same for each run that was judged.
  returned: success
  type: list
  elements: dict
verdict:
  description: V(pass), V(fail) or V(inconclusive).
  returned: success
  type: str
regressions:
  description: How many regressions there are, not counting acknowledged ones.
  returned: success
  type: int
causes:
  description: How many causes they have between them.
  returned: success
  type: int
suspects:
  description: The hosts that are worth measuring again.
  returned: with O(suspects_only)
  type: list
  elements: str
failure:
  description: Why a pipeline should stop, or null. A damaged host file in the judged run is a reason too.
  returned: success
  type: str
"""
