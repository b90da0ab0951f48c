---
# Hosts fail only at the end, so that one step's bad news does not cost the others.
- name: Check the settings
  fleetclock.timers.timer_settings:
    changes_hosts: false
    judges: true
  run_once: true

- name: Open the audit
  ansible.builtin.import_role:
    name: fleetclock.timers.timer_results
    tasks_from: open
  vars:
    timer_results_kind: audit
    timer_results_run_id_here: "{{ timer_results_run_id ~ '-audit' if timer_results_run_id else '' }}"

- name: Audit the host
  fleetclock.timers.timer_audit:
    run: "{{ timer_results_run }}"

- name: Report on the audit
  ansible.builtin.import_role:
    name: fleetclock.timers.timer_results
    tasks_from: keep

- name: Remember the audit
  ansible.builtin.set_fact:
    timer_bench_audit:
      run: "{{ timer_results_run }}"
      unreachable_percent: "{{ timer_results_report.unreachable_percent | default(0) }}"
  run_once: true

- name: Benchmark
  ansible.builtin.import_tasks: run.yml

- name: Report on the benchmark
  ansible.builtin.import_role:
    name: fleetclock.timers.timer_results
    tasks_from: keep

- name: Measure the suspects again, and judge
  ansible.builtin.import_tasks: recheck.yml
  vars:
    timer_results_must_publish: true

- name: Fail the hosts that the audit fails
  fleetclock.timers.timer_verdict:
    run: "{{ timer_bench_audit.run }}"
    unreachable_percent: "{{ timer_bench_audit.unreachable_percent }}"

- name: Fail the hosts that the benchmark fails
  fleetclock.timers.timer_verdict:
    run: "{{ timer_results_run }}"
    unreachable_percent: "{{ timer_results_report.unreachable_percent | default(0) }}"
