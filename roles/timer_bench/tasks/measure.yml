---
- name: Open the run # noqa: run-once[task] It refuses the free strategy.
  fleetclock.timers.timer_run:
    stage: open
    kind: benchmark
    measures: true
  run_once: true
  register: __timer_bench_opened

- name: Sample the fleet
  when: __timer_bench_opened.sampling
  block:
    - name: Find each host's instance type # noqa: run-once[task]
      fleetclock.timers.timer_measure:
        facts_only: true
      run_once: "{{ not __timer_bench_opened.sampling | default(false) }}"

    - name: Choose the sample # noqa: run-once[task]
      fleetclock.timers.timer_run:
        stage: sample
      run_once: true

- name: Measure the clocks
  fleetclock.timers.timer_measure:
