---
- name: Measure other clocksources, and restore the original
  hosts: all
  gather_facts: false
  tasks:
    - name: Compare
      ansible.builtin.import_role:
        name: fleetclock.timers.clocksource
        tasks_from: compare
