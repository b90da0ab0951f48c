---
- name: Check the settings
  fleetclock.timers.timer_settings:
    changes_hosts: false
    judges: true
  run_once: true

- name: Fetch the history
  ansible.builtin.import_tasks: pull.yml

- name: Judge the run  # noqa: run-once[task]
  fleetclock.timers.regressions:
    results_dir: "{{ timer_results_run.path | dirname if timer_results_run.path | default('') else timer_results_dir }}"
    run_id: "{{ timer_results_run.id | default(timer_results_run_id) }}"
    own_runs: true
    baseline_run: "{{ timer_results_baseline_run }}"
    baseline_image: "{{ timer_results_baseline_image }}"
    acknowledgements: "{{ timer_results_acknowledgements }}"
    strict: "{{ timer_results_strict }}"
  run_once: true
  register: timer_results_check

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
