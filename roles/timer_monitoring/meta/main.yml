---
galaxy_info:
  author: The fleetclock maintainers
  description: Set up InfluxDB, and provision an existing Grafana
  license: MIT
  min_ansible_version: "2.17"
dependencies: []
