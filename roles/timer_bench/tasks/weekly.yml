---
# Hosts fail only at the end, so that one step's bad news does not cost the others.
- name: Open the run # noqa: run-once[task] It refuses the free strategy.
  fleetclock.timers.timer_run:
    stage: open
    kind: audit
    id_suffix: -audit
    judges: true
  run_once: true

- name: Audit the host
  fleetclock.timers.timer_audit:

- name: Close the audit # noqa: run-once[task]
  fleetclock.timers.timer_run:
    stage: close
    is_last: false
  run_once: true
  register: __timer_bench_audited

- name: Benchmark
  ansible.builtin.import_tasks: measure.yml

- name: Close the benchmark # noqa: run-once[task]
  fleetclock.timers.timer_run:
    stage: close
    is_last: false
  run_once: true
  register: __timer_bench_measured

- name: Measure the suspects again, and judge
  ansible.builtin.import_tasks: recheck.yml
  vars:
    timer_results_must_publish: true

- name: Fail the hosts that either run fails
  ansible.builtin.import_role:
    name: fleetclock.timers.timer_results
    tasks_from: verdict
  vars:
    __timer_results_failures: >-
      {{ __timer_bench_measured.failures | default({}) | combine(__timer_bench_audited.failures | default({})) }}
