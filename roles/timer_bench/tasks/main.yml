---
- name: Benchmark
  ansible.builtin.import_tasks: measure.yml

- name: Close the run
  ansible.builtin.import_role:
    name: fleetclock.timers.timer_results
    tasks_from: close
