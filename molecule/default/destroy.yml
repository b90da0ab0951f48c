---
- name: Destroy
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Stop sshd
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, tests.support.sshd, stop, "{{ molecule_ephemeral_directory }}/state"]
        chdir: "{{ playbook_dir }}/../.."
        removes: "{{ molecule_ephemeral_directory }}/state/pid"

    - name: Remove its keys and the results
      ansible.builtin.file:
        path: "{{ molecule_ephemeral_directory }}/state"
        state: absent
