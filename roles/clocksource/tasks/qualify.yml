---
- name: Check the settings, and find the incumbent # noqa: run-once[task]
  fleetclock.timers.timer_qualify:
    plan: true
  run_once: true

- name: Open the run # noqa: run-once[task] It refuses the free strategy.
  fleetclock.timers.timer_run:
    stage: open
    kind: qualify
    changes_hosts: true
    measures: true
    judges: true
  run_once: true

- name: Audit the host
  fleetclock.timers.timer_audit:
  become: true

- name: Compare the sources, and reboot
  ansible.builtin.import_tasks: rollout.yml

- name: Audit the host again
  fleetclock.timers.timer_audit:
    after_reboot: true
  become: true

- name: Judge each instance type # noqa: run-once[task]
  fleetclock.timers.timer_qualify:
  run_once: true
  register: __clocksource_qualified

- name: Close the run
  ansible.builtin.import_role:
    name: fleetclock.timers.timer_results
    tasks_from: close

- name: Stop the pipeline # noqa: run-once[task]
  ansible.builtin.fail:
    msg: "{{ __clocksource_qualified.failure }}"
  run_once: true
  when: __clocksource_qualified.failure is truthy
