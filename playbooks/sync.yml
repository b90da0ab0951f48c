---
- name: Copy run folders to and from a bucket
  # No host is contacted. One lends its variables, and localhost stands in where there is no inventory.
  hosts: "{{ lookup('fleetclock.timers.targets', contacts_hosts=false) }}"
  gather_facts: false
  tasks:
    - name: Send the runs that the bucket lacks, and fetch its newest
      ansible.builtin.import_role:
        name: fleetclock.timers.timer_results
        tasks_from: sync
        # The role checks all hosts' variables in one task.
        rolespec_validate: false
