---
# An example of a dynamic fleet. It needs `ansible-galaxy collection install amazon.aws`, and AWS credentials that
# may call DescribeInstances. The instance's type, id and image go into the results.
plugin: amazon.aws.aws_ec2
# Otherwise the plugin sets `tags`, which is a name that Ansible reserves.
hostvars_prefix: ec2_
regions: [us-east-1]
filters:
  instance-state-name: running
  tag:fleetclock: "true"
# Addresses and Name tags get reused; instance ids do not.
hostnames: [instance-id]
compose:
  ansible_host: ec2_private_ip_address
  zone: ec2_placement.availability_zone
keyed_groups:
  # For example type_m5_large, to use with --limit.
  - key: ec2_instance_type
    prefix: type
  - key: ec2_image_id
    prefix: image
