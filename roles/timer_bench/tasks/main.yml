---
- name: Check the settings
  fleetclock.timers.timer_settings:
    changes_hosts: false
  run_once: true

- name: Benchmark
  ansible.builtin.import_tasks: run.yml

- name: Close the run
  ansible.builtin.import_role:
    name: fleetclock.timers.timer_results
    tasks_from: close
