---
- name: Check the settings # noqa: run-once[task]
  fleetclock.timers.timer_settings:
    changes_hosts: true
  run_once: true

- name: Refuse to take back
  ansible.builtin.fail:
    msg: bake only adds, and clocksource_state is absent. To undo a bake, run the revert playbook with clocksource_root.
  when: clocksource_state == 'absent'

- name: Bake the mounted image
  fleetclock.timers.clocksource_bake:
    root: "{{ clocksource_root }}"
    name: "{{ clocksource_name }}"
    persist: "{{ clocksource_persist }}"
    force: "{{ clocksource_force }}"
  when: clocksource_root is defined

- name: Bake the builder's files
  fleetclock.timers.clocksource_bake:
    name: "{{ clocksource_name }}"
    persist: "{{ clocksource_persist }}"
    force: "{{ clocksource_force }}"
    allow_local: "{{ clocksource_allow_local }}"
  become: true
  when: clocksource_root is not defined

- name: Bake the watch into the mounted image
  fleetclock.timers.timer_watch:
    root: "{{ clocksource_root }}"
  when: timer_watch_state is defined and clocksource_root is defined

- name: Bake the watch into the builder's files
  fleetclock.timers.timer_watch:
    builder: true
  become: true
  when: timer_watch_state is defined and clocksource_root is not defined
