---
- name: Check the settings # noqa: run-once[task]
  fleetclock.timers.timer_settings:
    changes_hosts: true
  run_once: true

- name: Find the incumbent # noqa: run-once[task]
  fleetclock.timers.timer_qualify:
    dir: "{{ timer_results_dir }}"
    baseline_run: "{{ timer_results_baseline_run }}"
    incumbent_type: "{{ clocksource_incumbent_type }}"
  run_once: true

- name: Build the benchmarks
  ansible.builtin.import_role:
    name: fleetclock.timers.timer_bench
    tasks_from: build

- name: Open the run
  ansible.builtin.import_role:
    name: fleetclock.timers.timer_results
    tasks_from: open
  vars:
    timer_results_kind: qualify

- name: Audit the host
  fleetclock.timers.timer_audit:
    run: "{{ timer_results_run }}"
  become: true

- name: Measure every source, and reboot
  ansible.builtin.import_tasks: rollout.yml
  vars:
    clocksource_goal: qualify
    clocksource_compare: [all]

- name: Audit the host again
  fleetclock.timers.timer_audit:
    run: "{{ timer_results_run }}"
    after_reboot: true
  become: true

- name: Judge each instance type # noqa: run-once[task]
  fleetclock.timers.timer_qualify:
    dir: "{{ timer_results_dir }}"
    baseline_run: "{{ timer_results_baseline_run }}"
    incumbent_type: "{{ clocksource_incumbent_type }}"
    strict: "{{ timer_results_strict }}"
    run: "{{ timer_results_run }}"
  run_once: true
  register: clocksource_qualification

- name: Close the run
  ansible.builtin.import_role:
    name: fleetclock.timers.timer_results
    tasks_from: close

- name: Stop the pipeline # noqa: run-once[task]
  ansible.builtin.fail:
    msg: "{{ clocksource_qualification.failure }}"
  run_once: true
  when: clocksource_qualification.failure is truthy
