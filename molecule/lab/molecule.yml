---
# tune on the lab's GRUB guest, and a reboot to see that it lasts.
dependency:
  name: galaxy
  enabled: false
driver:
  name: default
platforms:
  - name: grub
prerun: false
provisioner:
  name: ansible
  config_options:
    defaults:
      collections_path: ${MOLECULE_PROJECT_DIRECTORY}/.collections
      timeout: 60
    connection:
      pipelining: true
  inventory:
    group_vars:
      all:
        ansible_python_interpreter: /usr/bin/python3
        timer_results_dir: ${MOLECULE_EPHEMERAL_DIRECTORY}/results
        clocksource_name: hpet
        clocksource_soak_seconds: 2
        clocksource_health_command: systemctl is-active ssh
verifier:
  name: testinfra
scenario:
  test_sequence: [destroy, create, converge, idempotence, side_effect, verify, destroy]
