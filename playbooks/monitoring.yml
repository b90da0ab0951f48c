---
- name: Set up InfluxDB and Grafana for fleetclock
  hosts: "{{ lookup('fleetclock.timers.targets', needs_inventory=true) }}"
  gather_facts: false
  tasks:
    - name: Set up monitoring
      ansible.builtin.import_role:
        name: fleetclock.timers.timer_monitoring
        tasks_from: one_host
        # The role checks all hosts' variables in one task.
        rolespec_validate: false
