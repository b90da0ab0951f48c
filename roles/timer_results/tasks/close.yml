---
- name: Close the run # noqa: run-once[task]
  fleetclock.timers.timer_run:
    stage: close
  run_once: true
  register: __timer_results_closed

- name: Fail the hosts that are in trouble
  ansible.builtin.import_tasks: verdict.yml
  vars:
    __timer_results_failures: "{{ __timer_results_closed.failures | default({}) }}"
