---
- name: Check the settings and build the programs
  fleetclock.timers.timer_build:
    cache_dir: "{{ timer_bench_cache_dir }}"
  run_once: true
