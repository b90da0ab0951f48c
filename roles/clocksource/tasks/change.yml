---
- name: Check the settings # noqa: run-once[task]
  fleetclock.timers.timer_settings:
    changes_hosts: true
  run_once: true
  register: clocksource_checked

- name: Change the hosts
  when: clocksource_checked is not skipped
  block:
    - name: Roll through the running hosts
      ansible.builtin.import_tasks: rollout.yml

    - name: Edit the image
      fleetclock.timers.clocksource_image:
        root: "{{ clocksource_root }}"
        name: "{{ clocksource_name }}"
        state: "{{ 'absent' if clocksource_goal == 'revert' else clocksource_state }}"
        persist: "{{ clocksource_persist }}"
        force: "{{ clocksource_force }}"
      when: clocksource_root is defined
      run_once: "{{ not clocksource_opened.has_images | default(false) }}" # noqa: run-once[task]

# A `when` on the role that is false for the play's first host skips, for all hosts, each task that runs once.
- name: Start again among the hosts that the role is for
  ansible.builtin.include_tasks: change.yml
  when: clocksource_checked is skipped
  run_once: "{{ clocksource_checked is not skipped }}" # noqa: run-once[task]
