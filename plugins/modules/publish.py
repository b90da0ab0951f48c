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
  - A damaged file fails the task, after all the others have been sent.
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
  url:
    description: The server's address, such as V(https://influxdb.example.com:8086). The task fails without it.
    type: str
  bucket:
    description: The bucket on 2.x, and the database on 1.x and 3.x.
    type: str
    default: fleetclock
  org:
    description: The organization, on 2.x.
    type: str
  token:
    description: An API token, in place of O(username) and O(password).
    type: str
  username:
    description: A user who may write to the database.
    type: str
  password:
    description: That user's password.
    type: str
  ca_cert:
    description: A PEM file on the controller with the authorities to trust, in place of the system's.
    type: str
  validate_certs:
    description: Whether to verify the server's certificate.
    type: bool
    default: true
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
