from __future__ import annotations

DOCUMENTATION = r"""
module: timer_sync
short_description: Copy run folders to or from an S3-compatible bucket
description:
  - Runs on the controller. Use it with C(run_once).
  - It deletes nothing, and never replaces a host's results.
author: The fleetclock maintainers (@fleetclock)
extends_documentation_fragment: [fleetclock.timers.runs, fleetclock.timers.bucket]
options:
  direction:
    description: V(pull) copies from the bucket, and V(push) to it.
    type: str
    required: true
    choices: [pull, push]
  run_ids:
    description: The runs to copy. With none, V(push) copies all.
    type: list
    elements: str
    default: []
  newest:
    description: How many of the bucket's newest runs to pull as well.
    type: int
    default: 0
  own_hosts_only:
    description: Push only the files of this play's hosts, as a slice does.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Fetch the ten newest runs
  fleetclock.timers.timer_sync:
    direction: pull
    dir: results
    newest: 10
    s3_url: s3://ops/fleetclock
  run_once: true
"""

RETURN = r"""
files:
  description: How many files were copied.
  type: int
  returned: success
"""
