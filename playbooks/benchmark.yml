---
- name: Measure what reading the time costs
  hosts: "{{ lookup('fleetclock.timers.targets') }}"
  gather_facts: false
  vars:
    timer_results_must_publish: true
  tasks:
    - name: Benchmark
      ansible.builtin.import_role:
        name: fleetclock.timers.timer_bench
        # The role checks all hosts' variables in one task, so that one mistake stops the run before it starts.
        rolespec_validate: false
