---
- name: Report, keep and publish
  ansible.builtin.import_tasks: keep.yml

# Ansible starts a process for each host of a task, even to skip it. end_host would spare more runs that, but its cost
# grows with the cube of the fleet.
- name: End the play if no host is to be failed
  ansible.builtin.meta: end_batch
  when: timer_results_ends_play is true and timer_results_report.all_pass | default(false)

- name: Fail the hosts without results
  fleetclock.timers.timer_verdict:
    run: "{{ timer_results_run }}"
    unreachable_percent: "{{ timer_results_report.unreachable_percent | default(0) }}"
    max_unreachable_percent: "{{ timer_results_max_unreachable_percent }}"
    fail_on: "{{ timer_results_fail_on }}"
