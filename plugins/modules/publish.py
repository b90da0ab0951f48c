"""Documents the action plugin of the same name."""

from __future__ import annotations

DOCUMENTATION = r"""
module: publish
short_description: Send runs to InfluxDB
version_added: 0.1.0
description:
  - Writes the measurements, hosts, findings and regressions of run folders to InfluxDB 1.x, 2.x or 3.x.
  - Points carry their run's time, so sending a run again overwrites it. The task never reports a change.
  - Runs on the controller and contacts no host. In check mode it counts the points and sends nothing.
  - A damaged file fails the task, after all the others have been sent. So does a missing O(url).
options:
  results_dir:
    description: The folder that holds the runs.
    type: str
    required: true
  run_id:
    description: The run to send. Without it, every run is sent.
    type: str
  own_runs:
    description: If this command wrote runs for the play's hosts, send each host's newest in place of O(run_id).
    type: bool
    default: false
  required:
    description: If false, a failure to publish is a warning.
    type: bool
    default: true
extends_documentation_fragment:
  - fleetclock.timers.influxdb
requirements:
  - influxdb-client, on the controller
author:
  - The fleetclock maintainers (@fleetclock)
"""

EXAMPLES = r"""
- name: Send every run to InfluxDB 2.x
  fleetclock.timers.publish:
    results_dir: results
    url: https://influxdb.example.com:8086
    org: operations
    token: "{{ vault_influxdb_token }}"
  run_once: true
"""

RETURN = r"""
published:
  description: Whether all was sent.
  returned: unless the task failed
  type: bool
runs:
  description: How many runs were read.
  returned: when the server could be written to
  type: int
points:
  description: How many points were in the batches that the server took whole.
  returned: when the server could be written to
  type: int
"""
