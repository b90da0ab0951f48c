---
- name: Bake the choice of clocksource into an image
  hosts: "{{ 'all' if groups['all'] else 'localhost' }}"
  gather_facts: false
  tasks:
    - name: Bake
      ansible.builtin.import_role:
        name: fleetclock.timers.clocksource
        tasks_from: bake
