from __future__ import annotations

DOCUMENTATION = r"""
module: timer_measure
short_description: (Internal) Measure a host's clocks and add the results to its file
description:
  - Ships the programs that the host lacks and runs them, as the C(timer_bench_) variables of the host say.
  - A host that fails or cannot be reached does not fail the task.
  - Its file says so, and M(fleetclock.timers.timer_verdict) fails it later.
author: The fleetclock maintainers (@fleetclock)
extends_documentation_fragment:
  - fleetclock.timers.internal.timer_bench
  - fleetclock.timers.runs.open
options:
  programs:
    description: The fact C(timer_bench_programs).
    type: dict
    required: true
  facts_only:
    description: Record the host's facts and measure nothing.
    type: bool
    default: false
  source:
    description: The name of the source in use, for the lines that show progress.
    type: str
    default: ""
  again:
    description: Measure a suspect that M(fleetclock.timers.regressions) has just named. O(run) is then empty.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Measure
  fleetclock.timers.timer_measure:
    run: "{{ timer_results_run }}"
    programs: "{{ timer_bench_programs }}"
"""

RETURN = r"""
status:
  description: V(ok), V(failed) or V(unreachable).
  type: str
  returned: always
error:
  description: The cause, unless the status is V(ok).
  type: str
  returned: always
lock_path:
  description: The folder on the host that is locked while a benchmark runs.
  type: str
  returned: when programs ran
"""
