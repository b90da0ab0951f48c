---
# The default inventory: the machine that runs Ansible.
all:
  hosts:
    localhost:
      ansible_connection: local
      # Discovery can pick a version manager's dead shim; the controller's own Python is known to work.
      ansible_python_interpreter: "{{ ansible_playbook_python }}"
      timer_bench_install_tools: true
