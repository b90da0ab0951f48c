---
- name: Take one turn
  # Even where the play says otherwise, a failed host must not stop its healthy batch-mates.
  any_errors_fatal: false
  ignore_unreachable: true
  block:
    - name: Turn {{ clocksource_turn.title }}
      fleetclock.timers.clocksource_change:
        rollout: "{{ clocksource_opened.rollout }}"
        turn: "{{ clocksource_turn.number }}"
      become: true
  rescue:
    - name: Note the failure, which stops the later turns
      fleetclock.timers.clocksource_record:
        rollout: "{{ clocksource_opened.rollout }}"
        error: "{{ ansible_failed_result.msg | default('A task failed.') }}"
