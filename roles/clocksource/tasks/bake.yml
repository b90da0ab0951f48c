---
- name: Check the settings # noqa: run-once[task]
  fleetclock.timers.timer_settings:
  run_once: true

- name: Bake the mounted image
  fleetclock.timers.clocksource_image:
    goal: bake
  when: clocksource_root is defined

- name: Bake the builder's files
  fleetclock.timers.clocksource_image:
    goal: bake
  when: clocksource_root is not defined
  become: true
