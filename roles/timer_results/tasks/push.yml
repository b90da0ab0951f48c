---
- name: Send runs to the bucket
  fleetclock.timers.timer_sync:
    direction: push
    dir: "{{ timer_results_dir }}"
    run_ids: ["{{ timer_results_push_run | default(timer_results_run_id) }}"]
    own_hosts_only: "{{ timer_results_push_slice | default(false) }}"
    s3_url: "{{ timer_results_s3_url }}"
    s3_endpoint: "{{ timer_results_s3_endpoint }}"
  run_once: true
  when: timer_results_push_always | default(false) or timer_results_s3_url is truthy
