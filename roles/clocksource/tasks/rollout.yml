---
# No host drops out of the play here. Each ends with a clocksource_outcome, whose status is ok, failed, unreachable
# or, if its turn never came, waiting.
- name: Check every host before any is changed
  any_errors_fatal: false
  block:
    - name: Check the host
      fleetclock.timers.clocksource_change:
        stage: preflight
        settings: "{{ clocksource_settings }}"
      become: true
      register: clocksource_outlook

    - name: Note whether the host waits for a turn
      ansible.builtin.set_fact:
        clocksource_outcome: {status: "{{ clocksource_outlook.status }}"}
  rescue:
    - name: Note the refusal
      ansible.builtin.set_fact:
        clocksource_outcome: "{{ clocksource_failure }}"

- name: Plan the rollout
  fleetclock.timers.clocksource_rollout:
    settings: "{{ clocksource_settings }}"
  run_once: true # noqa: run-once[task] Preflight refuses the free strategy.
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
