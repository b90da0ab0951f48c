---
- name: Measure the clocks
  fleetclock.timers.timer_measure:
    run: "{{ timer_results_run }}"
    programs: "{{ timer_bench_programs }}"
  register: timer_bench_result
