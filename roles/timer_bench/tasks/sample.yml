---
- name: Find each host's instance type
  fleetclock.timers.timer_measure:
    run: "{{ timer_results_run }}"
    programs: {}
    facts_only: true
  # Ansible starts a process for each host of a task, even to skip it.
  run_once: "{{ not timer_bench_built.sampling }}"

- name: Choose the sample
  fleetclock.timers.timer_sample:
    run: "{{ timer_results_run }}"
  run_once: true
