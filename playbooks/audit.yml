---
- name: Audit the clocks, without changing or benchmarking anything
  hosts: all
  gather_facts: false
  tasks:
    - name: Audit
      ansible.builtin.import_role:
        name: fleetclock.timers.clocksource
        tasks_from: audit
