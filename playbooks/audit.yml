---
- name: Audit the clocks, without changing or benchmarking anything
  hosts: "{{ 'all' if groups['all'] else 'localhost' }}"
  gather_facts: false
  tasks:
    - name: Audit
      ansible.builtin.import_role:
        name: fleetclock.timers.clocksource
        tasks_from: audit
