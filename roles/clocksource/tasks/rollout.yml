---
# The actions make every decision, and no host drops out of the play here.
- name: Open the rollout
  fleetclock.timers.clocksource_rollout:
    stage: open
  run_once: true # noqa: run-once[task]
  register: __clocksource_opened

- name: Check every host before any is changed
  any_errors_fatal: false
  ignore_unreachable: true
  when: clocksource_root is not defined
  block:
    - name: Check the host
      fleetclock.timers.clocksource_change:
        stage: check
      become: true
  rescue:
    - name: Note why the check did not run
      fleetclock.timers.clocksource_change:
        stage: crash
        error: "{{ ansible_failed_result.msg | default('A task failed.') }}"
      vars:
        ansible_connection: local

- name: Plan the rollout
  fleetclock.timers.clocksource_rollout:
    stage: plan
  run_once: true # noqa: run-once[task]
  register: __clocksource_plan

- name: Follow the plan
  ansible.builtin.include_tasks: turns.yml
  when: __clocksource_plan.turns_of is truthy
  run_once: "{{ not __clocksource_plan.turns_of | default(false) }}" # noqa: run-once[task]

- name: Finish the rollout
  fleetclock.timers.clocksource_rollout:
    stage: finish
  run_once: true # noqa: run-once[task]
