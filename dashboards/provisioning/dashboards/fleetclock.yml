---
# For compose.yaml. The role timer_monitoring writes its own.
apiVersion: 1
providers:
  - name: fleetclock
    type: file
    folder: fleetclock
    options:
      path: /etc/fleetclock/dashboards
