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
