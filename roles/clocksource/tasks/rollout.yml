---
# The actions make every decision, and no host drops out of the play before the last task. Ansible starts a process
# for each host of a task, even to skip it, so a task that no host needs runs once.
- name: Open the rollout
  fleetclock.timers.clocksource_rollout:
    stage: open
    goal: "{{ clocksource_goal }}"
  run_once: true # noqa: run-once[task] It refuses the free strategy.
  register: clocksource_opened

- name: Check every host before any is changed
  any_errors_fatal: false
  ignore_unreachable: true
  when: clocksource_root is not defined
  block:
    - name: Check the host
      fleetclock.timers.clocksource_change:
        rollout: "{{ clocksource_opened.rollout }}"
        stage: check
      become: true
  rescue:
    - name: Note why the check did not run
      fleetclock.timers.clocksource_change:
        rollout: "{{ clocksource_opened.rollout }}"
        stage: crash
        error: "{{ ansible_failed_result.msg | default('A task failed.') }}"
      vars:
        ansible_connection: local

- name: Plan the rollout
  fleetclock.timers.clocksource_rollout:
    stage: plan
    rollout: "{{ clocksource_opened.rollout }}"
  run_once: true # noqa: run-once[task]
  register: clocksource_plan

- name: Follow the plan
  ansible.builtin.import_tasks: turns.yml

- name: Close the rollout
  fleetclock.timers.clocksource_rollout:
    stage: close
    rollout: "{{ clocksource_opened.rollout }}"
  run_once: true # noqa: run-once[task]
  register: clocksource_closed

- name: Fail the hosts that are in trouble
  fleetclock.timers.clocksource_change:
    rollout: "{{ clocksource_opened.rollout }}"
    stage: verdict
  any_errors_fatal: false
  when: clocksource_closed.some_fail
  run_once: "{{ not clocksource_closed.some_fail | default(false) }}" # noqa: run-once[task]
