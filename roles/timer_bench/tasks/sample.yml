---
- name: Find each host's instance type
  fleetclock.timers.timer_measure:
    run: "{{ timer_results_run }}"
    programs: {}
    facts_only: true

- name: Choose the sample
  fleetclock.timers.timer_sample:
    run: "{{ timer_results_run }}"
  run_once: true
