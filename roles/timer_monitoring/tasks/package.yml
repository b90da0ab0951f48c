---
- name: Look for InfluxDB and the package manager
  ansible.builtin.stat:
    path: /usr/bin/{{ item }}
    get_checksum: false
  loop: [influxd, apt-get]
  register: __timer_monitoring_programs

- name: Require a distribution that packages InfluxDB 1.x
  ansible.builtin.fail:
    msg: >-
      Only Debian and Ubuntu are known to package InfluxDB. Install it yourself, and set timer_monitoring_influxdb
      to existing.
  when: not __timer_monitoring_programs.results[1].stat.exists

# The package starts the server, by default on every interface and with no login. So the settings come first.
- name: Configure InfluxDB
  ansible.builtin.blockinfile:
    path: "{{ timer_monitoring_influxdb_settings_file }}"
    marker: "# {mark} fleetclock"
    block: "{{ lookup('ansible.builtin.template', 'influxdb.env.j2') }}"
    create: true
    mode: "0600"
  register: __timer_monitoring_settings
  diff: false
  become: true

- name: Install InfluxDB
  ansible.builtin.apt:
    name: influxdb
    install_recommends: false
    update_cache: true
  become: true
  when: not __timer_monitoring_programs.results[0].stat.exists

- name: Run InfluxDB
  ansible.builtin.systemd_service:
    name: "{{ timer_monitoring_influxdb_service }}"
    state: "{{ (__timer_monitoring_settings is changed) | ternary('restarted', 'started') }}"
    enabled: true
  register: __timer_monitoring_service
  become: true
  when:
    - timer_monitoring_influxdb_service | length > 0
    # A dry run has not installed the unit.
    - not (ansible_check_mode and __timer_monitoring_settings is changed)
