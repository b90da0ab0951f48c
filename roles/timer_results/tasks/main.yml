---
- name: Write the report # noqa: run-once[task] It refuses the free strategy.
  fleetclock.timers.timer_results:
    job: report
  run_once: true
