---
- name: Run the benchmarks
  ansible.builtin.import_role:
    name: fleetclock.timers.timer_bench
    tasks_from: measure

- name: Stop if they failed
  ansible.builtin.fail:
    msg: "{{ timer_bench_result.error }}"
  when: timer_bench_result.status != 'ok'
