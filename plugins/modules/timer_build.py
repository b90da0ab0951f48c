from __future__ import annotations

DOCUMENTATION = r"""
module: timer_build
short_description: (Internal) Build the benchmark programs on the controller
description:
  - Builds what the hosts of the batch need, by the C(timer_bench_) variables of each.
  - It contacts no host. Use it with C(run_once).
author: The fleetclock maintainers (@fleetclock)
extends_documentation_fragment: fleetclock.timers.internal.timer_bench
options:
  cache_dir:
    description: Where built programs are kept on the controller.
    type: str
    required: true
  as_fact:
    description: >-
      Also return RV(programs) as the fact C(timer_bench_programs). Ansible makes a variable of it only if it
      injects facts, and a fact cache keeps it for later runs.
    type: bool
    default: true
"""

EXAMPLES = r"""
- name: Build the programs
  fleetclock.timers.timer_build:
    cache_dir: ~/.cache/fleetclock-build
  run_once: true
"""

RETURN = r"""
sampling:
  description: Whether any host of the batch sets C(timer_bench_sample).
  type: bool
  returned: success
programs:
  description: Each program's path and digest, or the reason why it is unavailable.
  type: dict
  returned: success
"""
