---
- name: Remove what launches have left past its expiry
  hosts: "{{ lookup('fleetclock.timers.targets', contacts_hosts=false) }}"
  gather_facts: false
  tasks:
    - name: Sweep
      ansible.builtin.import_role:
        name: fleetclock.timers.timer_launch
        tasks_from: sweep
        rolespec_validate: false
