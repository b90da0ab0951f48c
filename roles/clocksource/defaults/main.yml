---
clocksource_name: ""
clocksource_state: present
clocksource_persist: cmdline
clocksource_compare: []
clocksource_incumbent_type: ""
clocksource_reboot: false
clocksource_force: false
clocksource_allow_local: false

clocksource_soak_seconds: 10
clocksource_rollback_seconds: 120
clocksource_health_command: ""
clocksource_health_attempts: 3
clocksource_health_timeout_seconds: 60

clocksource_drain_command: ""
clocksource_undrain_command: ""
clocksource_drain_on: host
clocksource_reboot_timeout_seconds: 900

clocksource_failure_domain: ""
clocksource_batch_max: 0
clocksource_hold_seconds: 0
clocksource_max_hosts: 0
clocksource_window_minutes: 0
clocksource_disposable: false
clocksource_write_off: []
clocksource_ledger_dir: ""
