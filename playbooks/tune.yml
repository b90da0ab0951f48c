---
- name: Set the clocksource, now and for later boots
  hosts: "{{ 'all' if groups['all'] else 'localhost' }}"
  gather_facts: false
  roles:
    - fleetclock.timers.clocksource
