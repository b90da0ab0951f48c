---
- name: Do the work of one turn
  # Even where the play says otherwise, a lost host must never pass for a success.
  ignore_unreachable: false
  # Nor may it stop its healthy batch-mates.
  any_errors_fatal: false
  block:
    - name: Choose the work
      ansible.builtin.include_tasks:
        file: "work_{{ 'hold' if clocksource_turn.kind == 'hold' else clocksource_goal }}.yml"

    - name: Note the success
      ansible.builtin.set_fact:
        clocksource_outcome: {status: ok}
  rescue:
    - name: Note the failure, which stops the later turns
      ansible.builtin.set_fact:
        clocksource_outcome: "{{ clocksource_failure }}"
