---
- name: Reboot
  hosts: all
  gather_facts: false
  tasks:
    - name: Reboot the guest
      ansible.builtin.reboot:
