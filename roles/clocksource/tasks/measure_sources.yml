---
# Adds to a run that is already open.
- name: Roll through the hosts
  ansible.builtin.import_tasks: rollout.yml
  vars:
    clocksource_goal: compare

- name: Record the outcome
  fleetclock.timers.clocksource_record:
    status: "{{ 'failed' if clocksource_plan.obstacle and clocksource_outcome.status == 'ok' else clocksource_outcome.status }}"
    error: "{{ clocksource_problem }}"
    left_out: "{{ clocksource_outlook.left_out | default({}) }}"
