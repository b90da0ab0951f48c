---
- name: Do the work of one turn
  # The next stage of our own notices a vanished host, and fails it.
  ignore_unreachable: true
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
