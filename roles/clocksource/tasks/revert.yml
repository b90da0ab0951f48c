---
- name: Take back the change
  ansible.builtin.import_tasks: change.yml
  vars:
    __clocksource_goal: revert
