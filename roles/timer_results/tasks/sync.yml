---
- name: Check the settings
  fleetclock.timers.timer_settings:
    changes_hosts: false
  run_once: true

- name: Send
  ansible.builtin.import_tasks: push.yml
  vars:
    timer_results_push_always: true

- name: Fetch
  ansible.builtin.import_tasks: pull.yml
