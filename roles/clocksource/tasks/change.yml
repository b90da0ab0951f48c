---
- name: Check the settings # noqa: run-once[task]
  fleetclock.timers.timer_settings:
    changes_hosts: true
  run_once: true

- name: Edit the image
  fleetclock.timers.clocksource_image:
    root: "{{ clocksource_root }}"
    name: "{{ clocksource_name }}"
    state: "{{ 'absent' if clocksource_goal == 'revert' else 'present' }}"
    persist: "{{ clocksource_persist }}"
    force: "{{ clocksource_force }}"
  when: clocksource_root is defined

- name: Change the running hosts
  when: clocksource_root is not defined
  any_errors_fatal: false
  block:
    - name: Roll through the hosts
      ansible.builtin.include_tasks: rollout.yml

    - name: File the record
      ansible.builtin.import_tasks: file_run.yml
      vars:
        clocksource_run: "{{ clocksource_opened.rollout.run }}"

    - name: Fail the hosts that did not get there
      ansible.builtin.fail:
        msg: "{{ clocksource_outcome.error }}"
      when: clocksource_outcome.status != 'ok'
