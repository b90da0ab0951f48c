---
- name: Open the run # noqa: run-once[task] It refuses the free strategy.
  fleetclock.timers.timer_run:
    stage: open
    kind: compare
    changes_hosts: true
    measures: true
  run_once: true

- name: Measure each host's sources
  ansible.builtin.import_tasks: rollout.yml

- name: Close the run
  ansible.builtin.import_role:
    name: fleetclock.timers.timer_results
    tasks_from: close
