---
- name: Measure other clocksources, and restore the original
  hosts: "{{ lookup('fleetclock.timers.targets') }}"
  gather_facts: false
  vars:
    timer_results_must_publish: true
  tasks:
    - name: Compare
      ansible.builtin.import_role:
        name: fleetclock.timers.clocksource
        tasks_from: compare
        # The role checks all hosts' variables in one task.
        rolespec_validate: false
