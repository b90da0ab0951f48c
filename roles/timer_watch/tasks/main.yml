---
- name: Check the settings # noqa: run-once[task]
  fleetclock.timers.timer_settings:
  run_once: true

- name: Set up the watch in the mounted image
  fleetclock.timers.timer_watch:
  when: clocksource_root is defined

- name: Set up the watch
  fleetclock.timers.timer_watch:
  become: true
  when: clocksource_root is not defined
