---
- name: Check the settings
  fleetclock.timers.timer_settings:
    changes_hosts: false
  run_once: true

- name: Fetch the run
  ansible.builtin.import_tasks: pull.yml
  vars:
    timer_results_pull_newest: "{{ 0 if timer_results_run_id else 1 }}"

- name: Write the report
  fleetclock.timers.timer_report:
    dir: "{{ timer_results_dir }}"
    run_id: "{{ timer_results_run_id }}"
    acknowledgements: "{{ timer_results_acknowledgements }}"
  register: timer_results_report
  run_once: true

- name: Keep the report
  ansible.builtin.import_tasks: push.yml
  vars:
    timer_results_push_run: "{{ timer_results_report.run_id | default('') }}"
