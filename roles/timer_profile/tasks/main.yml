---
- name: Check the settings
  fleetclock.timers.timer_settings:
    changes_hosts: false
  run_once: true

- name: Plan the profile
  fleetclock.timers.timer_profile_plan:
    dir: "{{ timer_results_dir }}"
  register: timer_profile_plan
  run_once: true

- name: Open the run
  ansible.builtin.import_role:
    name: fleetclock.timers.timer_results
    tasks_from: open
  vars:
    timer_results_kind: profile

- name: Profile the workload
  fleetclock.timers.timer_profile:
    run: "{{ timer_results_run }}"
    earlier: "{{ timer_profile_plan.earlier }}"
  become: "{{ timer_profile_become }}"

- name: Close the run
  ansible.builtin.import_role:
    name: fleetclock.timers.timer_results
    tasks_from: close
