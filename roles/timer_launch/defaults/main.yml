---
timer_launch_provider: ec2
timer_launch_image: ""
timer_launch_types: []
timer_launch_incumbent_image: ""
timer_launch_incumbent_type: ""
timer_launch_count: 3
timer_launch_max_instances: 24
timer_launch_minutes: 90
timer_launch_region: ""
timer_launch_subnet: ""
timer_launch_security_groups: []
timer_launch_public_address: false
timer_launch_host_vars: {}
