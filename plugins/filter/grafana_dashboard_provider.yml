---
DOCUMENTATION:
  name: grafana_dashboard_provider
  short_description: Point Grafana at a folder of dashboards
  version_added: 0.1.0
  description: Makes the content of a provisioning file that loads every dashboard in a folder.
  options:
    _input:
      description: The folder on Grafana's host.
      type: str
      required: true
  author:
    - The fleetclock maintainers (@fleetclock)
EXAMPLES: |
  content: "{{ '/etc/grafana/provisioning/dashboards/fleetclock' | fleetclock.timers.grafana_dashboard_provider }}"
RETURN:
  _value:
    description: The file's content.
    type: dict
