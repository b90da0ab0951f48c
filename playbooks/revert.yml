---
- name: Take back what tune did
  hosts: all
  gather_facts: false
  tasks:
    - name: Revert
      ansible.builtin.import_role:
        name: fleetclock.timers.clocksource
        tasks_from: revert
