---
# clocksource_run has no path in check mode, or if its folder could not be made.
- name: File the record of the change
  fleetclock.timers.timer_report:
    dir: "{{ clocksource_run.path | dirname }}"
    run_id: "{{ clocksource_run.id }}"
    filing: true
  run_once: true # noqa: run-once[task] A rollout refuses the free strategy.
  when: clocksource_run.path | default('') is truthy
