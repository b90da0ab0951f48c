---
- name: Create
  hosts: localhost
  gather_facts: false
  vars:
    folder: "{{ molecule_ephemeral_directory }}/guests"
  tasks:
    - name: Boot the guest
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, lab, --folder, "{{ folder }}", up, grub, --lifetime, "1200"]
        chdir: "{{ playbook_dir }}/../.."
      changed_when: true

    - name: Tell Molecule how to reach it
      ansible.builtin.copy:
        dest: "{{ molecule_instance_config }}"
        mode: "0600"
        content: "{{ [instance] | to_json }}"
      vars:
        host: "{{ (lookup('ansible.builtin.file', folder ~ '/inventory.yml') | from_json).lab.hosts.grub }}"
        instance:
          instance: grub
          address: "{{ host.ansible_host }}"
          port: "{{ host.ansible_port }}"
          user: "{{ host.ansible_user }}"
          identity_file: >-
            {{ lookup('ansible.builtin.file', folder ~ '/grub/ssh_config') | regex_findall('IdentityFile "(.*)"') | first }}
