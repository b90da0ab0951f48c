---
- name: Measure the suspects again
  ansible.builtin.import_tasks: suspects.yml

# Once the disturbed hosts are cleared, the noise is less, and others may stand out.
- name: Measure any further suspects again
  ansible.builtin.import_tasks: suspects.yml
  when: __timer_bench_checked.suspects | default([]) is truthy

- name: Judge all figures
  ansible.builtin.import_role:
    name: fleetclock.timers.timer_results
    tasks_from: regressions
