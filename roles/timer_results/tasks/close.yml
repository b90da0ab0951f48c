---
- name: Report, keep and publish
  ansible.builtin.import_tasks: keep.yml

# Ansible starts a process for each host of a task, even to skip it. This it decides without one.
- name: Let go of the hosts that have nothing to be failed for
  ansible.builtin.meta: end_host
  when:
    - >-
      timer_results_ends_play is true
      and inventory_hostname not in timer_results_report.not_ok | default([inventory_hostname])
      and (timer_results_fail_on == 'never' or inventory_hostname not in timer_results_report.with_findings)

- name: Fail the hosts without results
  fleetclock.timers.timer_verdict:
    run: "{{ timer_results_run }}"
    unreachable_percent: "{{ timer_results_report.unreachable_percent | default(0) }}"
    max_unreachable_percent: "{{ timer_results_max_unreachable_percent }}"
    fail_on: "{{ timer_results_fail_on }}"
