---
ansible_user: ec2-user
# These hosts are in service: measure three of each instance type, on one CPU.
timer_bench_sample: 3
timer_bench_max_workers: 1
# Autoscaled hosts can vanish during a run.
timer_results_max_unreachable_percent: 5
# tune and compare never change two zones at once.
clocksource_failure_domain: zone
