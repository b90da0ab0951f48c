---
clocksource_settings:
  goal: "{{ clocksource_goal }}"
  name: "{{ clocksource_name }}"
  persist: "{{ clocksource_persist }}"
  compare: "{{ clocksource_compare }}"
  reboot: "{{ clocksource_reboot }}"
  force: "{{ clocksource_force }}"
  allow_local: "{{ clocksource_allow_local }}"
  soak_seconds: "{{ clocksource_soak_seconds }}"
  rollback_seconds: "{{ clocksource_rollback_seconds }}"
  health_command: "{{ clocksource_health_command }}"
  health_attempts: "{{ clocksource_health_attempts }}"
  health_timeout_seconds: "{{ clocksource_health_timeout_seconds }}"
  drain_command: "{{ clocksource_drain_command }}"
  undrain_command: "{{ clocksource_undrain_command }}"
  reboot_timeout_seconds: "{{ clocksource_reboot_timeout_seconds }}"
  failure_domain: "{{ clocksource_failure_domain }}"
  batch_max: "{{ clocksource_batch_max }}"
  hold_seconds: "{{ clocksource_hold_seconds }}"

# What a rescue stores in clocksource_outcome.
clocksource_failure:
  status: "{{ 'unreachable' if ansible_failed_result.vanished | default(false) else 'failed' }}"
  error: "{{ ansible_failed_result.msg | default('A task failed.') }}"

clocksource_problem: >-
  {{ clocksource_outcome.error | default(none) or clocksource_plan.obstacle
     or "The rollout stopped before this host's turn, so it was not changed." }}
