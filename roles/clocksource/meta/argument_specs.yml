---
argument_specs:
  main:
    short_description: Set the clocksource now and for later boots, or take that back
    options: &options
      clocksource_name:
        type: str
        default: ""
        description: >-
          The kernel's name for the source, such as C(tsc), or C(auto) for the advised one. In an image, C(auto) is a
          rule that picks by platform at each boot.
      clocksource_state:
        type: str
        default: present
        choices: [present, absent]
        description: C(absent) takes the change back, as the C(revert) playbook does.
      clocksource_persist:
        type: raw
        default: cmdline
        description: >-
          How the choice survives a boot: C(cmdline) (or true) for the kernel's command line, C(unit) for an early
          systemd unit, C(none) (or false) for not at all.
      clocksource_compare:
        type: list
        elements: str
        default: []
        description: >-
          The sources that C(compare) measures besides the one in use, or C(all). By default, those offered except
          C(hpet), C(acpi_pm) and those advised against.
      clocksource_incumbent_type:
        type: str
        default: ""
        description: >-
          The instance type that C(qualify) holds new types against, as measured in C(timer_results_baseline_run), or
          else in the newest run that has it.
      clocksource_root:
        type: raw
        description: A mounted image to edit in place of the running system. An empty value is an error.
      clocksource_reboot:
        type: bool
        default: false
        description: >-
          Prove the change by a one-shot boot before the permanent entries are edited. C(qualify) requires it of hosts
          that are not disposable.
      clocksource_force:
        type: bool
        default: false
        description: Overrides refusals that are a matter of judgement, never those that are a matter of fact.
      clocksource_allow_local:
        type: bool
        default: false
        description: Allows changing the machine that runs Ansible.
      clocksource_soak_seconds:
        type: int
        default: 10
        description: How long the new source is watched before it is confirmed.
      clocksource_rollback_seconds:
        type: int
        default: 120
        description: >-
          The host restores its source after this long without word from the controller. A controller that is waiting
          for a slow step keeps sending word.
      clocksource_health_command:
        type: str
        default: ""
        description: A shell command, run as root on the host before and after a change. Exit status 0 means healthy.
      clocksource_health_attempts:
        type: int
        default: 3
        description: How often the health command is tried, five seconds apart.
      clocksource_health_timeout_seconds:
        type: int
        default: 60
        description: The time limit of each attempt.
      clocksource_drain_command:
        type: str
        default: ""
        description: A shell command, run as root on the host before a reboot.
      clocksource_undrain_command:
        type: str
        default: ""
        description: A shell command, run as root on the host once it is healthy after a reboot.
      clocksource_reboot_timeout_seconds:
        type: int
        default: 900
        description: The time limit of a reboot, and of the drain and undrain commands.
      clocksource_failure_domain:
        type: str
        default: ""
        description: The name of an inventory variable, such as C(rack). The hosts of a batch all share its value.
      clocksource_batch_max:
        type: int
        default: 10
        description: The most hosts in any batch that this host is in.
      clocksource_hold_seconds:
        type: int
        default: 0
        description: How long to wait after the canaries, before checking them again and going on. The longest counts.
      clocksource_disposable:
        type: bool
        default: false
        description: The host serves nothing, so C(qualify) takes it at once with all such hosts, and does not drain it.
      clocksource_write_off:
        type: list
        elements: str
        default: []
        description: Hosts that an earlier run left open, and that are gone for good or have been seen to by hand.
      clocksource_ledger_dir:
        type: str
        default: ""
        description: >-
          Where the controller records open hosts. By default C(fleetclock/rollouts) in C($XDG_STATE_HOME), or else in
          C(~/.local/state).
  revert:
    short_description: Take back the change, whatever clocksource_state says
    options: *options
  bake:
    short_description: Prepare an image, on its builder or on a mounted root
    options: *options
  qualify:
    short_description: Audit, compare, reboot and judge disposable instances of a new type
    options: *options
  compare:
    short_description: Measure other clocksources, and restore the original
    options: *options
