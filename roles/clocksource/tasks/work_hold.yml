---
- name: Hold
  ansible.builtin.pause:
    seconds: "{{ clocksource_hold_seconds }}"

- name: Check the canaries again
  fleetclock.timers.clocksource_change:
    stage: recheck
    settings: "{{ clocksource_settings }}"
    outlook: "{{ clocksource_outlook }}"
  become: true
