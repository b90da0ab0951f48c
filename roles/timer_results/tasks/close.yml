---
- name: Report, keep and publish
  ansible.builtin.import_tasks: keep.yml

- name: Fail the hosts without results
  fleetclock.timers.timer_verdict:
    run: "{{ timer_results_run }}"
    unreachable_percent: "{{ timer_results_report.unreachable_percent | default(0) }}"
    max_unreachable_percent: "{{ timer_results_max_unreachable_percent }}"
    fail_on: "{{ timer_results_fail_on }}"
  when: not timer_results_report.all_pass | default(false)
  # Ansible starts a process for each host of a task, even to skip it.
  run_once: "{{ timer_results_report.all_pass | default(false) }}"
