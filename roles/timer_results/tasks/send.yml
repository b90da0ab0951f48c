---
- name: Publish to InfluxDB  # noqa: run-once[task]
  fleetclock.timers.publish:
    results_dir: "{{ timer_results_run.path | dirname if timer_results_run is defined else timer_results_dir }}"
    run_id: "{{ timer_results_run.id | default(timer_results_run_id) }}"
    url: "{{ timer_results_influxdb_url }}"
    bucket: "{{ timer_results_influxdb_bucket }}"
    org: "{{ timer_results_influxdb_org }}"
    token: "{{ timer_results_influxdb_token }}"
    username: "{{ timer_results_influxdb_username }}"
    password: "{{ timer_results_influxdb_password }}"
    ca_cert: "{{ timer_results_influxdb_ca_cert }}"
    validate_certs: "{{ timer_results_influxdb_validate_certs }}"
  run_once: true
