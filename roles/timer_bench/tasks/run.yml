---
- name: Build
  ansible.builtin.import_tasks: build.yml

- name: Open the run
  ansible.builtin.import_role:
    name: fleetclock.timers.timer_results
    tasks_from: open

- name: Sample the fleet
  ansible.builtin.import_tasks: sample.yml
  when: timer_bench_built.sampling

- name: Measure
  ansible.builtin.import_tasks: measure.yml
