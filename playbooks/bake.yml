---
- name: Bake the choice of clocksource into an image
  hosts: "{{ lookup('fleetclock.timers.targets') }}"
  gather_facts: false
  tasks:
    - name: Bake
      ansible.builtin.import_role:
        name: fleetclock.timers.clocksource
        tasks_from: bake
        # The role checks all hosts' variables in one task.
        rolespec_validate: false
