---
- name: Write a run's report again
  hosts: all:localhost
  gather_facts: false
  tasks:
    - name: Report
      ansible.builtin.import_role:
        name: fleetclock.timers.timer_results
        rolespec_validate: false
