---
- name: Audit the clocks, without changing or benchmarking anything
  hosts: "{{ lookup('fleetclock.timers.targets') }}"
  gather_facts: false
  vars:
    timer_results_must_publish: true
  tasks:
    - name: Audit
      ansible.builtin.import_role:
        name: fleetclock.timers.clocksource
        tasks_from: audit
        # The role checks all hosts' variables in one task.
        rolespec_validate: false
