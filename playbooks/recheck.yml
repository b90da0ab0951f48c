---
- name: Measure the suspects of a run again, and check it for regressions
  hosts: "{{ lookup('fleetclock.timers.targets') }}"
  gather_facts: false
  vars:
    timer_results_must_publish: true
  tasks:
    - name: Recheck the run named, or else the newest
      ansible.builtin.import_role:
        name: fleetclock.timers.timer_bench
        tasks_from: recheck
        # The role checks all hosts' variables in one task, so that one mistake stops the run before it starts.
        rolespec_validate: false
