---
- name: Publish to InfluxDB  # noqa: run-once[task]
  fleetclock.timers.publish:
    results_dir: "{{ timer_results_to_send.path | default('') | dirname or timer_results_dir }}"
    run_id: "{{ timer_results_to_send.id | default(timer_results_run_id) }}"
    own_runs: "{{ timer_results_send_own_runs | default(false) }}"
    required: "{{ timer_results_send_required | default(timer_results_must_publish) }}"
    url: "{{ timer_results_influxdb_url }}"
    bucket: "{{ timer_results_influxdb_bucket }}"
    org: "{{ timer_results_influxdb_org }}"
    token: "{{ timer_results_influxdb_token }}"
    username: "{{ timer_results_influxdb_username }}"
    password: "{{ timer_results_influxdb_password }}"
    ca_cert: "{{ timer_results_influxdb_ca_cert }}"
    validate_certs: "{{ timer_results_influxdb_validate_certs }}"
    seconds: "{{ timer_results_influxdb_seconds }}"
  vars:
    timer_results_to_send: "{{ timer_results_send_run | default(timer_results_run) | default({}) }}"
  run_once: true
  register: timer_results_sent
