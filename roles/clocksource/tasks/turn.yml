---
- name: Take one turn
  # Even where the play says otherwise, a failed host must not stop its healthy batch-mates.
  any_errors_fatal: false
  ignore_unreachable: true
  block:
    - name: Turn {{ __clocksource_turn.title }}
      fleetclock.timers.clocksource_change:
        stage: turn
        turn: "{{ __clocksource_turn.number }}"
      become: true
  rescue:
    - name: Note why the turn did not run
      fleetclock.timers.clocksource_change:
        stage: crash
        error: "{{ ansible_failed_result.msg | default('A task failed.') }}"
      vars:
        ansible_connection: local
