---
- name: Publish to InfluxDB # noqa: run-once[task] It refuses the free strategy.
  fleetclock.timers.timer_results:
    job: publish
  run_once: true
