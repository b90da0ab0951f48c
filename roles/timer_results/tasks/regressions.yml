---
- name: Check for regressions # noqa: run-once[task] It refuses the free strategy.
  fleetclock.timers.timer_results:
    job: regressions
  run_once: true
