---
# The first host includes every turn, and the throttle has it answer first: that fixes the order of the turns.
# ansible-core 2.17 ignores a throttle beside any run_once, even one that is false.
- name: Take turns
  throttle: 1
  block:
    - name: Line up for a turn
      ansible.builtin.include_tasks:
        file: turn.yml
        apply: {throttle: 0, run_once: false}
      loop: "{{ __clocksource_plan.turns_of[inventory_hostname] | default([]) }}"
      loop_control:
        loop_var: __clocksource_turn
        label: "{{ __clocksource_turn.title }}"

- name: Plan what is left
  fleetclock.timers.clocksource_rollout:
    stage: plan_again
  run_once: true # noqa: run-once[task]
  register: __clocksource_plan

- name: Follow the new plan
  ansible.builtin.include_tasks: turns.yml
  when: __clocksource_plan.turns_of is truthy
  run_once: "{{ not __clocksource_plan.turns_of | default(false) }}" # noqa: run-once[task]
