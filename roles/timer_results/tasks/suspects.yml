---
- name: Fetch the history
  ansible.builtin.import_tasks: pull.yml

- name: Find the suspects
  ansible.builtin.import_tasks: judge.yml
  vars:
    timer_results_suspects_only: true
