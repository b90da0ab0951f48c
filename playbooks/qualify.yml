---
- name: Qualify new instance types, on disposable instances
  hosts: "{{ lookup('fleetclock.timers.targets') }}"
  gather_facts: false
  vars:
    timer_results_must_publish: true
  tasks:
    - name: Qualify
      ansible.builtin.import_role:
        name: fleetclock.timers.clocksource
        tasks_from: qualify
        # The role checks all hosts' variables in one task.
        rolespec_validate: false
