---
# An example of a dynamic fleet. It needs `ansible-galaxy collection install amazon.aws`, and AWS credentials that
# may call DescribeInstances. The plugin sets instance_type, instance_id and image_id, which go into the results.
plugin: amazon.aws.aws_ec2
regions: [us-east-1]
filters:
  instance-state-name: running
  tag:fleetclock: "true"
# Addresses and Name tags get reused; instance ids do not.
hostnames: [instance-id]
compose:
  ansible_host: private_ip_address
  zone: placement.availability_zone
keyed_groups:
  # For example type_m5_large, to use with --limit.
  - key: instance_type
    prefix: type
  - key: image_id
    prefix: image
