---
- name: Qualify new instance types, on disposable instances
  hosts: all
  gather_facts: false
  tasks:
    - name: Qualify
      ansible.builtin.import_role:
        name: fleetclock.timers.clocksource
        tasks_from: qualify
