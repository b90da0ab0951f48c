---
- name: Destroy
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Stop the guest and drop its disk
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, lab, --folder, "{{ molecule_ephemeral_directory }}/guests", reset]
        chdir: "{{ playbook_dir }}/../.."
        removes: "{{ molecule_ephemeral_directory }}/guests"
