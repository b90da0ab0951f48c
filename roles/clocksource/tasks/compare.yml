---
- name: Check the settings # noqa: run-once[task]
  fleetclock.timers.timer_settings:
    changes_hosts: true
  run_once: true

- name: Refuse an image
  ansible.builtin.fail:
    msg: compare measures running hosts, and clocksource_root names an image. Unset it.
  when: clocksource_root is defined

- name: Build the benchmarks
  ansible.builtin.import_role:
    name: fleetclock.timers.timer_bench
    tasks_from: build

- name: Open the run
  ansible.builtin.import_role:
    name: fleetclock.timers.timer_results
    tasks_from: open
  vars:
    timer_results_kind: compare

- name: Measure each host's sources
  ansible.builtin.import_tasks: rollout.yml
  vars:
    clocksource_goal: compare

- name: Close the run
  ansible.builtin.import_role:
    name: fleetclock.timers.timer_results
    tasks_from: close
