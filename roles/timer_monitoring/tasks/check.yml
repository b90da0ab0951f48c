---
- name: Require an address
  ansible.builtin.fail:
    msg: Name the InfluxDB that exists in timer_monitoring_influxdb_url, or in timer_results_influxdb_url.
  when: __timer_monitoring_server.url | length == 0

- name: Require passwords
  ansible.builtin.fail:
    msg: >-
      There are no default passwords. Set timer_monitoring_admin_password, timer_monitoring_reader_password (for
      Grafana), and timer_results_influxdb_username and _password (for publishing), best in a vault.
  when:
    - __timer_monitoring_packaged
    - >-
      [timer_monitoring_admin_password, timer_monitoring_reader_password, timer_results_influxdb_username | default(''),
      timer_results_influxdb_password | default('')] is not all

- name: Look for Grafana
  ansible.builtin.stat:
    path: "{{ timer_monitoring_grafana_dir }}"
    follow: true
  register: __timer_monitoring_grafana_found
  become: true
  when: __timer_monitoring_provisioning

- name: Require Grafana
  ansible.builtin.fail:
    msg: >-
      There is no {{ timer_monitoring_grafana_dir }} on this host, and the role does not install Grafana. Install it,
      name its provisioning folder in timer_monitoring_grafana_dir, or set timer_monitoring_grafana to false.
  when:
    - __timer_monitoring_provisioning
    - not __timer_monitoring_grafana_found.stat.isdir | default(false)
