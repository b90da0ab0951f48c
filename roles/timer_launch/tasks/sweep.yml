---
- name: Remove what has expired # noqa: run-once[task]
  fleetclock.timers.timer_launch:
    sweep_only: true
  run_once: true
