---
- name: Check the settings
  fleetclock.timers.timer_settings:
    changes_hosts: false
    judges: true
  run_once: true

- name: Find the suspects
  ansible.builtin.import_role:
    name: fleetclock.timers.timer_results
    tasks_from: suspects

- name: Build
  ansible.builtin.import_tasks: build.yml
  when: timer_results_check.suspects is truthy

- name: Measure the suspects again
  fleetclock.timers.timer_measure:
    run: {}
    programs: "{{ timer_bench_programs }}"
    again: true
  when: inventory_hostname in timer_results_check.suspects

- name: Judge all figures
  ansible.builtin.import_role:
    name: fleetclock.timers.timer_results
    tasks_from: regressions
