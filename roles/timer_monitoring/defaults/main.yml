---
timer_monitoring_influxdb: package
timer_monitoring_influxdb_bind: 127.0.0.1:8086
timer_monitoring_influxdb_url: ""
timer_monitoring_influxdb_ca_cert: ""
timer_monitoring_influxdb_settings: {}
timer_monitoring_influxdb_settings_file: /etc/default/influxdb
timer_monitoring_influxdb_service: influxdb
timer_monitoring_retention_days: null

timer_monitoring_admin_username: admin
timer_monitoring_admin_password: ""
timer_monitoring_admin_token: ""
timer_monitoring_reader_username: grafana
timer_monitoring_reader_password: ""
timer_monitoring_reader_token: ""

timer_monitoring_grafana: true
timer_monitoring_grafana_dir: /etc/grafana/provisioning
timer_monitoring_grafana_group: grafana
timer_monitoring_grafana_service: grafana-server
