---
- name: Measure other clocksources, and restore the original
  hosts: "{{ 'all' if groups['all'] else 'localhost' }}"
  gather_facts: false
  tasks:
    - name: Compare
      ansible.builtin.import_role:
        name: fleetclock.timers.clocksource
        tasks_from: compare
