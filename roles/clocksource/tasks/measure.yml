---
- name: Run the benchmarks
  ansible.builtin.import_role:
    name: fleetclock.timers.timer_bench
    tasks_from: measure
  ignore_unreachable: true

- name: Stop if they failed
  ansible.builtin.fail:
    msg: "{{ timer_bench_result.error | default(timer_bench_result.msg) }}"
  when: timer_bench_result.status | default('unreachable') != 'ok'
