---
- name: Set the clocksource, now and for later boots
  hosts: "{{ lookup('fleetclock.timers.targets') }}"
  gather_facts: false
  roles:
    - fleetclock.timers.clocksource
