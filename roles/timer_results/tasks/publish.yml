---
- name: Check the settings
  fleetclock.timers.timer_settings:
    changes_hosts: false
  run_once: true

- name: Fetch the runs, unless one has just been written
  ansible.builtin.import_tasks: pull.yml
  vars:
    timer_results_pull_newest: "{{ 0 if timer_results_run_id else timer_results_s3_runs }}"
  when: timer_results_run is not defined

- name: Publish
  ansible.builtin.import_tasks: send.yml
  vars:
    timer_results_send_own_runs: true
    timer_results_send_required: true
