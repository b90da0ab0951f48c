---
- name: Qualify an image on instances that are launched for it
  hosts: "{{ lookup('fleetclock.timers.targets', contacts_hosts=false) }}"
  gather_facts: false
  vars:
    timer_results_must_publish: true
  tasks:
    - name: Launch
      ansible.builtin.import_role:
        name: fleetclock.timers.timer_launch
        rolespec_validate: false
