---
argument_specs:
  main:
    short_description: Set up InfluxDB, and provision an existing Grafana
    description:
      - Creates the database with its retention and users, and gives Grafana the data source, dashboards and alerts.
      - The bucket, the organization and the user who publishes come from the C(timer_results_influxdb_) variables.
    author: The fleetclock maintainers
    examples: |
      - name: Set up a monitoring server in each region
        hosts: monitors
        gather_facts: false
        tasks:
          - name: Set up monitoring
            ansible.builtin.import_role:
              name: fleetclock.timers.timer_monitoring
            vars:
              timer_monitoring_admin_password: "{{ vault_influxdb_admin }}"
              timer_monitoring_reader_password: "{{ vault_influxdb_reader }}"
              timer_results_influxdb_username: fleetclock
              timer_results_influxdb_password: "{{ vault_influxdb_writer }}"
    options:
      timer_monitoring_influxdb:
        description: >-
          V(package) installs Debian's or Ubuntu's InfluxDB 1.x and sets it up, V(existing) sets up a server that
          already runs, and V(unmanaged) only tells Grafana about it.
        type: str
        default: package
        choices: [package, existing, unmanaged]
      timer_monitoring_influxdb_bind:
        description: The address and port on which the packaged server listens.
        type: str
        default: 127.0.0.1:8086
      timer_monitoring_influxdb_url:
        description: >-
          InfluxDB as this host reaches it. If empty, the packaged server's address, or else
          C(timer_results_influxdb_url).
        type: str
        default: ""
        no_log: true
      timer_monitoring_influxdb_ca_cert:
        description: A PEM file on this host with the authorities to trust. Grafana must be able to read it.
        type: str
        default: ""
      timer_monitoring_influxdb_settings:
        description: More C(INFLUXDB_) environment variables for the packaged server, such as those that turn on TLS.
        type: dict
        default: {}
      timer_monitoring_influxdb_settings_file:
        description: The file from which the packaged server's unit reads its environment.
        type: str
        default: /etc/default/influxdb
      timer_monitoring_influxdb_service:
        description: The packaged server's systemd unit. If empty, starting the server is left to you.
        type: str
        default: influxdb
      timer_monitoring_retention_days:
        description: >-
          How long results are kept; 0 is for ever, and a smaller number deletes older results. If unset, a new
          database keeps 730 days and one that exists is left as it is.
        type: int
      timer_monitoring_admin_username:
        description: The administrator of InfluxDB 1.x.
        type: str
        default: admin
      timer_monitoring_admin_password:
        description: The administrator's password. The packaged server requires one.
        type: str
        default: ""
        no_log: true
      timer_monitoring_admin_token:
        description: An administrator's token, on InfluxDB 2.x and 3.x.
        type: str
        default: ""
        no_log: true
      timer_monitoring_reader_username:
        description: The user as whom Grafana reads InfluxDB 1.x.
        type: str
        default: grafana
      timer_monitoring_reader_password:
        description: That user's password. The packaged server requires one.
        type: str
        default: ""
        no_log: true
      timer_monitoring_reader_token:
        description: A token with which Grafana may read, on InfluxDB 2.x and 3.x.
        type: str
        default: ""
        no_log: true
      timer_monitoring_grafana:
        description: Whether to provision the Grafana on this host.
        type: bool
        default: true
      timer_monitoring_grafana_dir:
        description: Grafana's provisioning folder.
        type: str
        default: /etc/grafana/provisioning
      timer_monitoring_grafana_group:
        description: The group that Grafana runs in, which alone may read the data source's secret.
        type: str
        default: grafana
      timer_monitoring_grafana_service:
        description: The service to restart after a change. If empty, the restart is left to you.
        type: str
        default: grafana-server
  one_host:
    short_description: Set up monitoring, unless the play has more than one host
    description:
      - >-
        Does what C(main) does, with the same variables. A play with several hosts fails before any is changed, so that
        a forgotten C(--limit) cannot turn a fleet into monitoring servers.
    examples: |
      - name: Give Grafana the dashboards for an InfluxDB that is managed elsewhere
        hosts: monitors
        gather_facts: false
        tasks:
          - name: Set up monitoring
            ansible.builtin.import_role:
              name: fleetclock.timers.timer_monitoring
              tasks_from: one_host
            vars:
              timer_monitoring_influxdb: unmanaged
              timer_monitoring_influxdb_url: https://influxdb.example.com:8086
              timer_monitoring_reader_token: "{{ vault_influxdb_reader }}"
