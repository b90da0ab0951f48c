---
- name: Fetch runs from the bucket
  fleetclock.timers.timer_sync:
    direction: pull
    dir: "{{ timer_results_dir }}"
    run_ids: ["{{ timer_results_run_id }}", "{{ timer_results_baseline_run }}"]
    newest: "{{ timer_results_pull_newest | default(timer_results_s3_runs) }}"
    s3_url: "{{ timer_results_s3_url }}"
    s3_endpoint: "{{ timer_results_s3_endpoint }}"
  run_once: true
  when: timer_results_s3_url is truthy
