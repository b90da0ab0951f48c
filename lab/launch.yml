---
# The settings of `make lab-qualify`. Guests are slow and take turns, so it starts one of each kind, and measures briefly.
timer_launch_provider: lab
timer_launch_types: [grub, nohpet]
timer_launch_count: 1
timer_bench_profile: smoke
timer_bench_languages: [c]
