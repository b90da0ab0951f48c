---
- name: Open the run folder
  fleetclock.timers.timer_open_run:
    dir: "{{ timer_results_dir }}"
    run_id: "{{ timer_results_run_id_here | default(timer_results_run_id) }}"
    kind: "{{ timer_results_kind | default('benchmark') }}"
    profile: "{{ timer_bench_profile | default('') }}"
    labels: "{{ timer_results_labels }}"
    resume: "{{ timer_results_resume }}"
    slice: "{{ timer_results_slice }}"
    s3_url: "{{ timer_results_s3_url }}"
    s3_endpoint: "{{ timer_results_s3_endpoint }}"
    max_unreachable_percent: "{{ timer_results_max_unreachable_percent }}"
    fail_on: "{{ timer_results_fail_on }}"
    acknowledgements: "{{ timer_results_acknowledgements }}"
    as_fact: false
  register: timer_results_opened
  run_once: true

- name: Name the run for later tasks
  ansible.builtin.set_fact:
    timer_results_run: "{{ timer_results_opened.run }}"
  run_once: true
