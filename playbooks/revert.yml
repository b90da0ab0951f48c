---
- name: Take back what tune did
  hosts: "{{ lookup('fleetclock.timers.targets') }}"
  gather_facts: false
  tasks:
    - name: Revert
      ansible.builtin.import_role:
        name: fleetclock.timers.clocksource
        tasks_from: revert
        # The role checks all hosts' variables in one task.
        rolespec_validate: false
