---
timer_bench_profile: default
timer_bench_languages: [c, java]
timer_bench_max_workers: 0
timer_bench_census_seconds: 0
timer_bench_jvms: []
timer_bench_jvm_flags: []
timer_bench_sample: 0
timer_bench_neighbours: ""
timer_bench_work_dir: ~/.cache/fleetclock
timer_bench_cache_dir: ~/.cache/fleetclock-build
timer_bench_build: controller
timer_bench_install_tools: false
timer_bench_timeout: 0
timer_bench_lock_seconds: 120
