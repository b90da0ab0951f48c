---
- name: Converge
  ansible.builtin.import_playbook: ../../playbooks/benchmark.yml
