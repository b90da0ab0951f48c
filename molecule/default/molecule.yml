---
# The benchmark playbook, through a real sshd on loopback.
dependency:
  name: galaxy
  enabled: false
driver:
  name: default
platforms:
  - name: loopback
prerun: false
provisioner:
  name: ansible
  config_options:
    defaults:
      collections_path: ${MOLECULE_PROJECT_DIRECTORY}/.collections
    connection:
      pipelining: true
  inventory:
    group_vars:
      all:
        ansible_python_interpreter: /usr/bin/python3
        timer_bench_profile: smoke
        timer_bench_work_dir: "{{ lookup('env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}/state/work"
        timer_results_dir: "{{ lookup('env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}/state/results"
verifier:
  name: testinfra
scenario:
  test_sequence: [destroy, create, converge, idempotence, verify, destroy]
