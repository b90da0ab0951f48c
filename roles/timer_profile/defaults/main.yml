---
timer_profile_pid: 0
timer_profile_unit: ""
timer_profile_seconds: 30
timer_profile_hertz: 99
timer_profile_max_mib: 128
timer_profile_stacks: auto
timer_profile_jvm_attach: false
timer_profile_before: ""
timer_profile_become: true
