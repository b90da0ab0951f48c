---
- name: Audit the fleet, measure a sample, check for regressions and publish
  hosts: "{{ lookup('fleetclock.timers.targets') }}"
  gather_facts: false
  vars:
    # These differ from the role's defaults. The inventory and -e still count first.
    timer_bench_sample: "{{ hostvars[inventory_hostname].timer_bench_sample | default(5) }}"
    timer_bench_max_workers: "{{ hostvars[inventory_hostname].timer_bench_max_workers | default(1) }}"
    timer_bench_census_seconds: "{{ hostvars[inventory_hostname].timer_bench_census_seconds | default(5) }}"
  tasks:
    - name: Do the weekly job
      ansible.builtin.import_role:
        name: fleetclock.timers.timer_bench
        tasks_from: weekly
        # The role checks all hosts' variables in one task, so that one mistake stops the run before it starts.
        rolespec_validate: false
