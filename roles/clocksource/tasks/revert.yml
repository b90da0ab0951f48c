---
- name: Take back the change
  ansible.builtin.import_tasks: change.yml
  vars:
    clocksource_goal: revert
