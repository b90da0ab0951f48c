---
- name: Check the settings # noqa: run-once[task]
  fleetclock.timers.timer_settings:
  run_once: true

- name: Bake the mounted image
  when: clocksource_root is defined
  block: &bake
    - name: Bake the clocksource
      fleetclock.timers.clocksource_image:
        goal: bake

    - name: Bake the watch
      fleetclock.timers.timer_watch:
        builder: true
      when: timer_watch_state is defined

- name: Bake the builder's files
  when: clocksource_root is not defined
  become: true
  block: *bake
