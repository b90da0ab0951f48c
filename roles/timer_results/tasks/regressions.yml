---
- name: Check the settings
  fleetclock.timers.timer_settings:
    changes_hosts: false
    judges: true
  run_once: true

- name: Fetch the history
  ansible.builtin.import_tasks: pull.yml

- name: Judge
  ansible.builtin.import_tasks: judge.yml

- name: Hand on the verdicts  # noqa: run-once[task]
  ansible.builtin.include_tasks: verdicts.yml
  loop: "{{ timer_results_check.runs }}"
  loop_control:
    loop_var: timer_results_judged
    label: "{{ timer_results_judged.id }}"
  run_once: true
  when: timer_results_s3_url is truthy or timer_results_influxdb_url is truthy

- name: Stop the pipeline  # noqa: run-once[task]
  ansible.builtin.fail:
    msg: "{{ timer_results_check.failure }}"
  run_once: true
  when: timer_results_check.failure is truthy
