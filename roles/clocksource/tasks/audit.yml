---
- name: Open the run # noqa: run-once[task] It refuses the free strategy.
  fleetclock.timers.timer_run:
    stage: open
    kind: audit
  run_once: true

- name: Audit the host
  fleetclock.timers.timer_audit:

- name: Close the run
  ansible.builtin.import_role:
    name: fleetclock.timers.timer_results
    tasks_from: close
