---
- name: Bring the clocksource to its desired state
  ansible.builtin.import_tasks: change.yml
  vars:
    __clocksource_goal: tune
