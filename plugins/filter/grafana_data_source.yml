---
DOCUMENTATION:
  name: grafana_data_source
  short_description: Describe an InfluxDB as a Grafana data source
  version_added: 0.1.0
  description: Makes the content of a provisioning file for the data source that the dashboards and alerts use.
  options:
    _input:
      description: C(url) and C(bucket), and any of C(token), C(username), C(password), C(ca_cert), C(validate_certs).
      type: dict
      required: true
  author:
    - The fleetclock maintainers (@fleetclock)
EXAMPLES: |
  content: "{{ {'url': 'http://127.0.0.1:8086', 'bucket': 'fleetclock'} | fleetclock.timers.grafana_data_source }}"
RETURN:
  _value:
    description: The file's content, with the secrets in it.
    type: dict
