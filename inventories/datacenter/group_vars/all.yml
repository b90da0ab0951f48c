---
# These hosts are in service: load one CPU at a time.
timer_bench_max_workers: 1
# tune and compare never change two racks at once.
clocksource_failure_domain: rack
