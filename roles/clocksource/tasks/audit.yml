---
- name: Check the settings # noqa: run-once[task]
  fleetclock.timers.timer_settings:
    changes_hosts: false
  run_once: true

- name: Open the run
  ansible.builtin.import_role:
    name: fleetclock.timers.timer_results
    tasks_from: open
  vars:
    timer_results_kind: audit

- name: Audit the host
  fleetclock.timers.timer_audit:
    run: "{{ timer_results_run }}"

- name: Close the run
  ansible.builtin.import_role:
    name: fleetclock.timers.timer_results
    tasks_from: close
