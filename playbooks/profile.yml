---
- name: Measure how much of a workload's CPU goes to reading the time
  hosts: "{{ lookup('fleetclock.timers.targets') }}"
  gather_facts: false
  vars:
    timer_results_must_publish: true
  tasks:
    - name: Profile
      ansible.builtin.import_role:
        name: fleetclock.timers.timer_profile
        # The role checks all hosts' variables in one task.
        rolespec_validate: false
