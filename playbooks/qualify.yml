---
- name: Qualify new instance types, on disposable instances
  hosts: "{{ 'all' if groups['all'] else 'localhost' }}"
  gather_facts: false
  tasks:
    - name: Qualify
      ansible.builtin.import_role:
        name: fleetclock.timers.clocksource
        tasks_from: qualify
