---
- name: Refuse to turn a whole fleet into monitoring servers
  ansible.builtin.fail:
    msg: >-
      This would set up monitoring on {{ ansible_play_hosts_all | length }} hosts. Name the one host that is to
      run it with --limit.
  run_once: true  # noqa: run-once[task]
  when: ansible_play_hosts_all | length > 1

- name: Set up monitoring
  ansible.builtin.import_tasks: main.yml
