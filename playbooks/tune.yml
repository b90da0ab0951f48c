---
- name: Set the clocksource, now and for later boots
  hosts: all
  gather_facts: false
  roles:
    - fleetclock.timers.clocksource
