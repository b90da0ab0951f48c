---
- name: Take back what tune did
  hosts: "{{ 'all' if groups['all'] else 'localhost' }}"
  gather_facts: false
  tasks:
    - name: Revert
      ansible.builtin.import_role:
        name: fleetclock.timers.clocksource
        tasks_from: revert
