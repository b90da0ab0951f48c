---
- name: Keep the verdicts
  ansible.builtin.import_tasks: push.yml
  vars:
    timer_results_push_run: "{{ timer_results_judged.id }}"

- name: Publish the verdicts
  ansible.builtin.import_tasks: send.yml
  vars:
    timer_results_send_run: "{{ timer_results_judged }}"
  when: timer_results_influxdb_url is truthy
