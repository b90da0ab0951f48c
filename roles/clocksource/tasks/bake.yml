---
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
