---
- name: Open the run # noqa: run-once[task] It refuses the free strategy.
  fleetclock.timers.timer_run:
    stage: open
    kind: "{{ __clocksource_goal }}"
    changes_hosts: true
  run_once: true
  register: __clocksource_run

- name: Change the hosts
  when: __clocksource_run is not skipped
  block:
    - name: Roll through the running hosts
      ansible.builtin.import_tasks: rollout.yml

    - name: Edit the image # noqa: run-once[task]
      fleetclock.timers.clocksource_image:
        goal: "{{ __clocksource_goal }}"
      when: clocksource_root is defined
      run_once: "{{ not __clocksource_opened.has_images | default(false) }}"

    - name: Close the run
      ansible.builtin.import_role:
        name: fleetclock.timers.timer_results
        tasks_from: close

# A `when` on the role that is false for the play's first host skips, for all hosts, each task that runs once.
- name: Start again among the hosts that the role is for # noqa: run-once[task]
  ansible.builtin.include_tasks: change.yml
  when: __clocksource_run is skipped
  run_once: "{{ __clocksource_run is not skipped }}"
