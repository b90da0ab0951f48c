---
- name: Write the report
  fleetclock.timers.timer_report:
    dir: "{{ timer_results_run.path | dirname }}"
    run_id: "{{ timer_results_run.id }}"
  register: timer_results_report
  run_once: true

- name: Keep the run
  ansible.builtin.import_tasks: push.yml
  vars:
    timer_results_push_run: "{{ timer_results_run.id }}"
    timer_results_push_slice: "{{ timer_results_slice }}"

- name: Publish the run
  ansible.builtin.import_tasks: send.yml
  when: timer_results_influxdb_url is truthy and timer_results_run.path is truthy

- name: Fail the hosts without results
  fleetclock.timers.timer_verdict:
    run: "{{ timer_results_run }}"
    unreachable_percent: "{{ timer_results_report.unreachable_percent | default(0) }}"
    max_unreachable_percent: "{{ timer_results_max_unreachable_percent }}"
    fail_on: "{{ timer_results_fail_on }}"
