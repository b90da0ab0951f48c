---
- name: Merge the slices into one report
  ansible.builtin.import_playbook: fleetclock.timers.report

- name: Judge the run against its history
  ansible.builtin.import_playbook: fleetclock.timers.regressions
