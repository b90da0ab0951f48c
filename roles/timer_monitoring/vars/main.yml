---
__timer_monitoring_built: "{{ role_path }}/../../dashboards"
__timer_monitoring_packaged: "{{ timer_monitoring_influxdb == 'package' }}"
__timer_monitoring_provisioning: "{{ lookup('fleetclock.timers.setting', 'timer_monitoring_grafana') }}"
__timer_monitoring_own_url: "http://{{ timer_monitoring_influxdb_bind | regex_replace('^(0\\.0\\.0\\.0|\\[::\\])?:', '127.0.0.1:') }}"
__timer_monitoring_usual_url: "{{ __timer_monitoring_packaged | ternary(__timer_monitoring_own_url, timer_results_influxdb_url | default('')) }}"

__timer_monitoring_server:
  url: "{{ timer_monitoring_influxdb_url | default(__timer_monitoring_usual_url, true) }}"
  bucket: "{{ lookup('fleetclock.timers.setting', 'timer_results_influxdb_bucket') }}"
  ca_cert: "{{ timer_monitoring_influxdb_ca_cert }}"
  validate_certs: "{{ lookup('fleetclock.timers.setting', 'timer_results_influxdb_validate_certs') }}"

__timer_monitoring_reader:
  username: "{{ timer_monitoring_reader_username }}"
  password: "{{ timer_monitoring_reader_password }}"
  token: "{{ timer_monitoring_reader_token }}"

__timer_monitoring_usual_settings:
  INFLUXDB_HTTP_BIND_ADDRESS: "{{ timer_monitoring_influxdb_bind }}"
  INFLUXDB_HTTP_AUTH_ENABLED: "true"
  INFLUXDB_HTTP_PPROF_ENABLED: "false"
  INFLUXDB_REPORTING_DISABLED: "true"
  # Replacing 1,000 hosts adds 60,000 series. This index keeps them on disk, and has no limit on their number.
  INFLUXDB_DATA_INDEX_VERSION: tsi1
