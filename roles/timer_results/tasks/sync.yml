---
- name: Send runs to the bucket, and fetch its newest # noqa: run-once[task] It refuses the free strategy.
  fleetclock.timers.timer_results:
    job: sync
  run_once: true
