---
# For compose.yaml. The role timer_monitoring writes its own.
apiVersion: 1
datasources:
  - name: fleetclock
    uid: fleetclock
    type: influxdb
    access: proxy
    url: http://influxdb:8086
    user: grafana
    jsonData:
      version: InfluxQL
      httpMode: POST
      dbName: fleetclock
      tlsSkipVerify: false
    secureJsonData:
      # Without braces, Grafana expands this once, so the password may hold a dollar sign.
      password: $FLEETCLOCK_READER_PASSWORD
