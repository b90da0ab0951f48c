---
- name: Create
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Start sshd
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, tests.support.sshd, start, "{{ molecule_ephemeral_directory }}/state"]
        chdir: "{{ playbook_dir }}/../.."
      register: sshd
      changed_when: true

    - name: Tell Molecule how to reach it
      ansible.builtin.copy:
        dest: "{{ molecule_instance_config }}"
        mode: "0600"
        content: "{{ [instance] | to_json }}"
      vars:
        host: "{{ sshd.stdout | from_json }}"
        instance:
          instance: loopback
          address: "{{ host.ansible_host }}"
          port: "{{ host.ansible_port }}"
          user: "{{ host.ansible_user }}"
          identity_file: "{{ host.ansible_ssh_private_key_file }}"
