---
- name: Judge the run  # noqa: run-once[task]
  fleetclock.timers.regressions:
    results_dir: "{{ timer_results_run.path | dirname if timer_results_run.path | default('') else timer_results_dir }}"
    run_id: "{{ timer_results_run.id | default(timer_results_run_id) }}"
    own_runs: true
    baseline_run: "{{ timer_results_baseline_run }}"
    baseline_image: "{{ timer_results_baseline_image }}"
    acknowledgements: "{{ timer_results_acknowledgements }}"
    strict: "{{ timer_results_strict }}"
    min_slowdown_percent: "{{ timer_results_min_slowdown_percent }}"
    bad_runs: "{{ timer_results_bad_runs }}"
    groups_only: "{{ timer_results_groups_only }}"
    suspects_only: "{{ timer_results_suspects_only | default(false) }}"
    url: "{{ timer_results_influxdb_url }}"
    bucket: "{{ timer_results_influxdb_bucket }}"
    org: "{{ timer_results_influxdb_org }}"
    token: "{{ timer_results_influxdb_token }}"
    username: "{{ timer_results_influxdb_username }}"
    password: "{{ timer_results_influxdb_password }}"
    ca_cert: "{{ timer_results_influxdb_ca_cert }}"
    validate_certs: "{{ timer_results_influxdb_validate_certs }}"
    seconds: "{{ timer_results_influxdb_seconds }}"
  run_once: true
  register: timer_results_check
