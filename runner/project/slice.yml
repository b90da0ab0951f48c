---
- name: Measure one slice of the fleet
  ansible.builtin.import_playbook: fleetclock.timers.benchmark
  vars:
    timer_results_slice: true
    # AWX gives all slices of a job one workflow id. With ansible-runner alone, pass timer_results_run_id.
    timer_results_run_id: "{{ 'awx-' ~ awx_workflow_job_id if awx_workflow_job_id is defined else '' }}"
