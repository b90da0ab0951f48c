---
- name: Check a run for regressions
  # No host is contacted. One lends its variables, and localhost stands in where there is no inventory.
  hosts: "{{ lookup('fleetclock.timers.targets', contacts_hosts=false) }}"
  gather_facts: false
  vars:
    timer_results_must_publish: true
  tasks:
    - name: Judge the run named, or else the newest
      ansible.builtin.import_role:
        name: fleetclock.timers.timer_results
        tasks_from: regressions
        # The role checks all hosts' variables in one task.
        rolespec_validate: false
