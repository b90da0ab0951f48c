---
- name: Write the report
  fleetclock.timers.timer_report:
    dir: "{{ timer_results_dir }}"
    run_id: "{{ timer_results_run_id }}"
  run_once: true
