---
- name: Set up InfluxDB and Grafana for fleetclock
  hosts: "{{ lookup('fleetclock.timers.targets', needs_inventory=true) }}"
  gather_facts: false
  tasks:
    - name: Refuse to turn a whole fleet into monitoring servers
      ansible.builtin.fail:
        msg: >-
          This would set up monitoring on {{ ansible_play_hosts_all | length }} hosts. Name the one host that is to
          run it with --limit.
      run_once: true  # noqa: run-once[task]
      when: ansible_play_hosts_all | length > 1

    - name: Set up monitoring
      ansible.builtin.import_role:
        name: fleetclock.timers.timer_monitoring
        # The role checks all hosts' variables in one task.
        rolespec_validate: false
