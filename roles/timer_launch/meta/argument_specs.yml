---
argument_specs:
  main:
    short_description: Qualify an image on new instances
    description:
      - It launches and terminates them.
    author: The fleetclock maintainers
    examples: |
      - hosts: localhost
        tasks:
          - ansible.builtin.import_role:
              name: fleetclock.timers.timer_launch
    options: &options
      timer_launch_provider:
        description: Where instances run.
        type: str
        default: ec2
        choices: [ec2, lab]
      timer_launch_image:
        description: An AMI, a lab disk, or Packer's C(.json) manifest.
        type: str
        default: ""
      timer_launch_types:
        description: Instance types, or kinds of lab guest.
        type: list
        elements: str
        default: []
      timer_launch_incumbent_image:
        description: The image in service.
        type: str
        default: ""
      timer_launch_incumbent_type:
        description: The type in service.
        type: str
        default: ""
      timer_launch_count:
        description: Instances of each image and type.
        type: int
        default: 3
      timer_launch_max_instances:
        description: A larger launch is refused.
        type: int
        default: 24
      timer_launch_minutes:
        description: An instance's time until it expires.
        type: int
        default: 90
      timer_launch_region:
        description: Overrides C(AWS_REGION) and the profile.
        type: str
        default: ""
      timer_launch_subnet:
        description: The subnet's id. EC2 needs it.
        type: str
        default: ""
      timer_launch_security_groups:
        description: Ids of groups that admit the controller's SSH. Otherwise the VPC's default.
        type: list
        elements: str
        default: []
      timer_launch_public_address:
        description: Connect through a public address.
        type: bool
        default: false
      timer_launch_host_vars:
        description: >-
          The instances' variables, such as C(ansible_user) (otherwise C(ec2-user)) or C(ansible_ssh_common_args).
        type: dict
        default: {}
        no_log: true
  sweep:
    short_description: Remove expired instances and keys
    description:
      - It launches nothing.
    examples: |
      - hosts: localhost
        tasks:
          - ansible.builtin.import_role:
              name: fleetclock.timers.timer_launch
              tasks_from: sweep
    options: *options
