from __future__ import annotations

DOCUMENTATION = r"""
module: timer_build
short_description: Build the benchmark programs on the controller
description:
  - Checks the C(timer_bench_) variables of every host in the batch, then builds what they need.
  - It contacts no host. Use it with C(run_once).
author: The fleetclock maintainers (@fleetclock)
options:
  cache_dir:
    description: Where built programs are kept on the controller.
    type: str
    required: true
"""

EXAMPLES = r"""
- name: Build the programs
  fleetclock.timers.timer_build:
    cache_dir: ~/.cache/fleetclock-build
  run_once: true
"""

RETURN = r"""
ansible_facts:
  description: C(timer_bench_programs), with each program's path and digest, or the reason why it is unavailable.
  type: dict
  returned: success
"""
