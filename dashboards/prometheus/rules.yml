# Written by `make dashboards`.
---
groups:
  - name: fleetclock
    rules:
      - alert: FleetclockFellBack
        expr: fleetclock_clocksource_fell_back == 1
        for: 0s
        labels:
          service: fleetclock
          severity: critical
        annotations:
          summary: '{{ $labels.instance }} runs on a slow clocksource, or its kernel has given up on the
            TSC. Run the audit playbook on it.'
      - alert: FleetclockEntersKernel
        expr: fleetclock_clock_read_enters_kernel == 1 unless on (instance, job) fleetclock_clocksource_fell_back
          == 1
        for: 5m
        labels:
          service: fleetclock
          severity: warning
        annotations:
          summary: Every clock read on {{ $labels.instance }} is a system call. Run the audit playbook
            on it.
      - alert: FleetclockDiffers
        expr: group by (instance, job, hardware) (((fleetclock_clock_read_seconds * on (instance, job)
          group_left (hardware) (topk by (instance, job) (1, timestamp(fleetclock_clocksource_info)) ^
          0)) > on (hardware) group_left () (3 * quantile by (hardware) (0.5, (fleetclock_clock_read_seconds
          * on (instance, job) group_left (hardware) (topk by (instance, job) (1, timestamp(fleetclock_clocksource_info))
          ^ 0))))) or on (instance, job) (fleetclock_clocksource_info and on (hardware, current) (2 *
          count by (hardware, current) (fleetclock_clocksource_info) < on (hardware) group_left () count
          by (hardware) (fleetclock_clocksource_info)))) unless on (instance, job) fleetclock_clocksource_fell_back
          == 1
        for: 1h
        labels:
          service: fleetclock
          severity: warning
        annotations:
          summary: '{{ $labels.instance }} runs another source than most hosts with its hardware, or pays
            over 3 times what they do. Run the audit playbook on it.'
      - alert: FleetclockStepped
        expr: increase(fleetclock_clock_steps_total[15m]) > 0
        for: 0s
        labels:
          service: fleetclock
          severity: warning
        annotations:
          summary: The wall clock of {{ $labels.instance }} has jumped. Check its time daemon.
      - alert: FleetclockSilent
        expr: group by (instance, job) (changes(fleetclock_watch_last_success_timestamp_seconds[5m]) ==
          0 or (last_over_time(fleetclock_watch_last_success_timestamp_seconds[1d]) unless fleetclock_watch_last_success_timestamp_seconds
          and on (instance, job) up == 1))
        for: 3m
        labels:
          service: fleetclock
          severity: warning
        annotations:
          summary: The check on {{ $labels.instance }} has not succeeded for 5 minutes, so a fallback
            could go unseen. Read `journalctl -t fleetclock-watch` there.
      - alert: FleetclockNearMisses
        expr: fleetclock_watchdog_retries_total - min_over_time(fleetclock_watchdog_retries_total[1h])
          + fleetclock_watchdog_skips_total - min_over_time(fleetclock_watchdog_skips_total[1h]) >= 3
        for: 0s
        labels:
          service: fleetclock
          severity: warning
        annotations:
          summary: The kernel's watchdog on {{ $labels.instance }} retried or skipped 3 or more reads
            in an hour. Check for stalls, and for a busy hypervisor.
      - alert: FleetclockCpusDisagree
        expr: fleetclock_cpu_offset_seconds > 1e-06
        for: 3m
        labels:
          service: fleetclock
          severity: warning
        annotations:
          summary: On {{ $labels.instance }}, time can go back for a thread that changes CPU. Run the
            benchmark playbook on it.
      - alert: FleetclockRateNearLimit
        expr: abs(fleetclock_clock_correction_ppm) > 400
        for: 30m
        labels:
          service: fleetclock
          severity: warning
        annotations:
          summary: The rate of the clock on {{ $labels.instance }} is corrected by over 400 ppm, and most
            time daemons stop at 500. Run the audit playbook on it.
