---
- name: Launch, qualify and terminate # noqa: run-once[task]
  fleetclock.timers.timer_launch:
  run_once: true
