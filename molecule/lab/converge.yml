---
- name: Converge
  ansible.builtin.import_playbook: ../../playbooks/tune.yml
