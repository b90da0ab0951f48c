---
- name: Write a run's report again
  hosts: "{{ lookup('fleetclock.timers.targets', contacts_hosts=false) }}"
  gather_facts: false
  tasks:
    - name: Report
      ansible.builtin.import_role:
        name: fleetclock.timers.timer_results
        rolespec_validate: false
