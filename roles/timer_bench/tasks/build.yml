---
- name: Build the programs
  fleetclock.timers.timer_build:
    cache_dir: "{{ timer_bench_cache_dir }}"
    as_fact: false
  register: timer_bench_built
  run_once: true

- name: Name the programs for later tasks
  ansible.builtin.set_fact:
    timer_bench_programs: "{{ timer_bench_built.programs }}"
  run_once: true
