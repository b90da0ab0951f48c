---
# InfluxDB and Grafana with the dashboards loaded, on loopback. docs/grafana.md says which passwords to set.
name: fleetclock

services:
  influxdb:
    image: influxdb:1.12
    restart: unless-stopped
    ports:
      - ${FLEETCLOCK_BIND:-127.0.0.1}:8086:8086
    environment:
      INFLUXDB_DB: fleetclock
      INFLUXDB_HTTP_AUTH_ENABLED: "true"
      INFLUXDB_HTTP_PPROF_ENABLED: "false"
      INFLUXDB_REPORTING_DISABLED: "true"
      INFLUXDB_DATA_INDEX_VERSION: tsi1
      INFLUXDB_ADMIN_USER: admin
      INFLUXDB_ADMIN_PASSWORD: ${FLEETCLOCK_ADMIN_PASSWORD:?choose a password for the administrators}
      INFLUXDB_USER: fleetclock
      INFLUXDB_USER_PASSWORD: ${FLEETCLOCK_WRITER_PASSWORD:?choose a password for publishing}
      INFLUXDB_READ_USER: grafana
      INFLUXDB_READ_USER_PASSWORD: ${FLEETCLOCK_READER_PASSWORD:?choose a password for Grafana to read with}
    volumes:
      - influxdb:/var/lib/influxdb

  grafana:
    image: grafana/grafana:11.6.0
    restart: unless-stopped
    depends_on: [influxdb]
    ports:
      - ${FLEETCLOCK_BIND:-127.0.0.1}:3000:3000
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${FLEETCLOCK_ADMIN_PASSWORD:?choose a password for the administrators}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/fleetclock/dashboards/fleet-overview.json
      FLEETCLOCK_READER_PASSWORD: ${FLEETCLOCK_READER_PASSWORD:?choose a password for Grafana to read with}
    volumes:
      - grafana:/var/lib/grafana
      - ./dashboards/provisioning:/etc/grafana/provisioning:ro
      - ./dashboards/json:/etc/fleetclock/dashboards:ro

volumes:
  influxdb:
  grafana:
