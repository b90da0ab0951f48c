---
- name: Provision Grafana
  become: true
  notify: Restart Grafana
  block:
    - name: Make Grafana's folders
      ansible.builtin.file:  # noqa: risky-file-permissions
        # Folders that exist keep their mode.
        path: "{{ timer_monitoring_grafana_dir }}/{{ item }}"
        state: directory
      loop: [alerting, dashboards, datasources]

    - name: Copy the dashboards
      ansible.builtin.copy:
        src: "{{ __timer_monitoring_built }}/json/"
        dest: "{{ timer_monitoring_grafana_dir }}/dashboards/fleetclock/"
        group: "{{ timer_monitoring_grafana_group }}"
        mode: "0644"
        directory_mode: "0755"

    - name: Point Grafana at the dashboards
      ansible.builtin.copy:
        content: "{{ (timer_monitoring_grafana_dir ~ '/dashboards/fleetclock') | fleetclock.timers.grafana_dashboard_provider | to_nice_yaml }}"
        dest: "{{ timer_monitoring_grafana_dir }}/dashboards/fleetclock.yml"
        mode: "0644"

    - name: Write the data source
      ansible.builtin.copy:
        content: "{{ __timer_monitoring_server | combine(__timer_monitoring_reader) | fleetclock.timers.grafana_data_source | to_nice_yaml }}"
        dest: "{{ timer_monitoring_grafana_dir }}/datasources/fleetclock.yml"
        group: "{{ timer_monitoring_grafana_group }}"
        mode: "0640"
      # The file holds the reader's secret.
      diff: false

    - name: Copy the alert rules
      ansible.builtin.copy:
        src: "{{ __timer_monitoring_built }}/provisioning/alerting/fleetclock.json"
        dest: "{{ timer_monitoring_grafana_dir }}/alerting/fleetclock.json"
        mode: "0644"
