---
# Ansible starts a process for each host of a task, even to skip it. So a task that no host needs runs once.
- name: Fail the host # noqa: run-once[task]
  fleetclock.timers.timer_verdict:
    message: "{{ __timer_results_failures[inventory_hostname].message }}"
    unreachable: "{{ __timer_results_failures[inventory_hostname].unreachable }}"
  when: inventory_hostname in __timer_results_failures
  run_once: "{{ not __timer_results_failures }}"
  any_errors_fatal: false
