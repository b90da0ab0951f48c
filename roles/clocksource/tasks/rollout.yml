---
# The actions make every decision. No host drops out of the play here: each ends with a clocksource_outcome, whose
# status is ok, failed, unreachable or, if its turn never came, waiting.
- name: Open the rollout
  fleetclock.timers.clocksource_rollout:
    stage: open
    goal: "{{ clocksource_goal }}"
  run_once: true # noqa: run-once[task] It refuses the free strategy.
  register: clocksource_opened

- name: Check every host before any is changed
  any_errors_fatal: false
  ignore_unreachable: true
  block:
    - name: Check the host
      fleetclock.timers.clocksource_change:
        rollout: "{{ clocksource_opened.rollout }}"
      become: true
  rescue:
    - name: Note the refusal
      fleetclock.timers.clocksource_record:
        rollout: "{{ clocksource_opened.rollout }}"
        error: "{{ ansible_failed_result.msg | default('A task failed.') }}"

- name: Plan the rollout
  fleetclock.timers.clocksource_rollout:
    stage: plan
    rollout: "{{ clocksource_opened.rollout }}"
  run_once: true # noqa: run-once[task]
  register: clocksource_plan

# The first host includes every turn, and the throttle has it answer first: that fixes the order of the turns.
- name: Take turns
  throttle: 1
  block:
    - name: Line up for a turn
      ansible.builtin.include_tasks:
        file: turn.yml
        apply: {throttle: 0}
      loop: "{{ clocksource_plan.turns_of[inventory_hostname] }}"
      loop_control:
        loop_var: clocksource_turn
        label: "{{ clocksource_turn.title }}"

- name: Close the rollout
  fleetclock.timers.clocksource_rollout:
    stage: close
    rollout: "{{ clocksource_opened.rollout }}"
  run_once: true # noqa: run-once[task]

- name: Record the outcome
  fleetclock.timers.clocksource_record:
    rollout: "{{ clocksource_opened.rollout }}"
  register: clocksource_outcome
