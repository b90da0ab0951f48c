---
- name: Find the suspects # noqa: run-once[task] It refuses the free strategy.
  fleetclock.timers.timer_results:
    job: suspects
  run_once: true
  register: __timer_bench_checked

- name: Measure the suspects again # noqa: run-once[task]
  fleetclock.timers.timer_measure:
    again: true
  when: inventory_hostname in __timer_bench_checked.suspects | default([])
  run_once: "{{ not __timer_bench_checked.suspects | default([]) }}"
