---
- name: Set the clocksource, now and for later boots
  hosts: "{{ lookup('fleetclock.timers.targets') }}"
  gather_facts: false
  tasks:
    - name: Tune
      ansible.builtin.import_role:
        name: fleetclock.timers.clocksource
        # The role checks all hosts' variables in one task.
        rolespec_validate: false
