---
- name: Check the settings
  fleetclock.timers.timer_settings:
  run_once: true

- name: Check before changing anything
  ansible.builtin.import_tasks: check.yml

- name: Install InfluxDB
  ansible.builtin.import_tasks: package.yml
  when: __timer_monitoring_packaged

- name: Set up the database, its retention and its users
  fleetclock.timers.influxdb_setup:
    url: "{{ __timer_monitoring_server.url }}"
    bucket: "{{ __timer_monitoring_server.bucket }}"
    ca_cert: "{{ __timer_monitoring_server.ca_cert }}"
    validate_certs: "{{ __timer_monitoring_server.validate_certs }}"
    org: "{{ timer_results_influxdb_org | default('') }}"
    token: "{{ timer_monitoring_admin_token }}"
    username: "{{ timer_monitoring_admin_username }}"
    password: "{{ timer_monitoring_admin_password }}"
    retention_days: "{{ timer_monitoring_retention_days }}"
    users:
      - name: "{{ timer_results_influxdb_username | default('') }}"
        password: "{{ timer_results_influxdb_password | default('') }}"
        privilege: all
      - name: "{{ timer_monitoring_reader_username }}"
        password: "{{ timer_monitoring_reader_password }}"
        privilege: read
    wait_seconds: "{{ __timer_monitoring_packaged | ternary(120, 0) }}"
  when:
    - timer_monitoring_influxdb != 'unmanaged'
    # A dry run has not started the server.
    - not (ansible_check_mode and (__timer_monitoring_settings is changed or __timer_monitoring_service is changed))

- name: Provision Grafana
  ansible.builtin.import_tasks: grafana.yml
  when: __timer_monitoring_provisioning
