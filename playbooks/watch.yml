---
- name: Install the check that watches the clock each minute
  hosts: "{{ lookup('fleetclock.timers.targets', needs_inventory=true) }}"
  gather_facts: false
  tasks:
    - name: Watch
      ansible.builtin.import_role:
        name: fleetclock.timers.timer_watch
        # The role checks all hosts' variables in one task.
        rolespec_validate: false
