---
timer_results_dir: results
timer_results_run_id: ""
timer_results_labels: {}
timer_results_resume: false
timer_results_slice: false
timer_results_max_unreachable_percent: 0
timer_results_fail_on: never
timer_results_instance_type: ""
timer_results_instance_id: ""
timer_results_image: ""
timer_results_host_labels: {}

timer_results_s3_url: ""
timer_results_s3_endpoint: ""
timer_results_s3_runs: 60

timer_results_influxdb_url: ""
timer_results_influxdb_bucket: fleetclock
timer_results_influxdb_org: ""
timer_results_influxdb_token: ""
timer_results_influxdb_username: ""
timer_results_influxdb_password: ""
timer_results_influxdb_ca_cert: ""
timer_results_influxdb_validate_certs: true
timer_results_influxdb_seconds: 0
timer_results_must_publish: false

timer_results_baseline_run: ""
timer_results_baseline_image: ""
timer_results_acknowledgements: ""
timer_results_strict: false
timer_results_min_slowdown_percent: 10
timer_results_bad_runs: 1
timer_results_groups_only: false
