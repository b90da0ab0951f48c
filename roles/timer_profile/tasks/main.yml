---
- name: Find the earlier runs # noqa: run-once[task]
  fleetclock.timers.timer_profile:
    plan: true
  run_once: true

- name: Open the run # noqa: run-once[task] It refuses the free strategy.
  fleetclock.timers.timer_run:
    stage: open
    kind: profile
  run_once: true

- name: Profile the workload
  fleetclock.timers.timer_profile:
  become: "{{ timer_profile_become }}"

- name: Close the run
  ansible.builtin.import_role:
    name: fleetclock.timers.timer_results
    tasks_from: close
