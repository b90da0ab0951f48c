---
argument_specs:
  main:
    short_description: Set the clocksource now and for later boots, or take that back
    description:
      - >-
        Rolls through the hosts, a canary first and then growing batches. It soaks each host on the new source, and
        persists only what ran well. The first host that fails in its turn stops the later batches.
      - It needs root on the hosts. With O(clocksource_root) it edits a mounted image instead.
    author: The fleetclock maintainers
    examples: |
      - name: Move the databases to the TSC, a rack at a time
        hosts: databases
        gather_facts: false
        tasks:
          - name: Tune
            ansible.builtin.import_role:
              name: fleetclock.timers.clocksource
            vars:
              clocksource_name: tsc
              clocksource_failure_domain: rack
              clocksource_health_command: pg_isready
    options: &options
      clocksource_name:
        type: str
        default: ""
        description: >-
          The kernel's name for the source, such as C(tsc), or C(auto) for the advised one, which is what a running
          host gets without a name. In an image, C(auto) is a rule that picks by platform at each boot.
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
          The sources that C(compare) and C(qualify) measure besides the one in use, or C(all). By default, those offered except
          the slow ones, such as C(hpet) and C(acpi_pm), and those advised against.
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
        description: A shell command that takes the host out of service before a reboot. It needs an undrain command.
      clocksource_undrain_command:
        type: str
        default: ""
        description: A shell command that puts the host back in service, once it is healthy after a reboot.
      clocksource_drain_on:
        type: str
        default: host
        choices: [host, controller]
        description: >-
          Where the drain and undrain commands run: as root on the host, or as you on the controller, with the host's
          name and address in C($FLEETCLOCK_HOST) and C($FLEETCLOCK_ADDRESS).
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
        default: 0
        description: >-
          The most hosts in any batch that this host is in. With 0 it is 10, or inside a failure domain a tenth of the
          selected hosts if that is more.
      clocksource_hold_seconds:
        type: int
        default: 0
        description: How long to wait after the canaries, before checking them again and going on. The longest counts.
      clocksource_max_hosts:
        type: int
        default: 0
        description: The most hosts that one run changes; 0 for no limit. The smallest counts.
      clocksource_window_minutes:
        type: float
        default: 0
        description: No turn begins that would end later than this after the start; 0 for no limit. The shortest counts.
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
    description:
      - >-
        Restores the source and the boot files on every host that it can reach. Where the files have been edited
        since, it takes back its own argument alone.
    examples: |
      - name: Give the databases their old clocksource back
        hosts: databases
        gather_facts: false
        tasks:
          - name: Revert
            ansible.builtin.import_role:
              name: fleetclock.timers.clocksource
              tasks_from: revert
            vars:
              clocksource_failure_domain: rack
    options: *options
  bake:
    short_description: Prepare an image, on its builder or on a mounted root
    description:
      - Writes the choice into the files that the image boots from, and leaves the running clocksource alone.
    examples: |
      - name: Prepare a mounted image
        hosts: localhost
        gather_facts: false
        tasks:
          - name: Bake
            ansible.builtin.import_role:
              name: fleetclock.timers.clocksource
              tasks_from: bake
            vars:
              clocksource_root: /mnt/image
              clocksource_name: auto
    options: *options
  qualify:
    short_description: Audit, compare, reboot and judge disposable instances of a new type
    description:
      - >-
        Compares the sources that the hosts offer, reboots them, and holds each instance type against the incumbent.
        The verdicts go into the run folder.
    examples: |
      - name: Qualify a new instance type
        hosts: candidates
        gather_facts: false
        tasks:
          - name: Qualify
            ansible.builtin.import_role:
              name: fleetclock.timers.clocksource
              tasks_from: qualify
            vars:
              clocksource_disposable: true
              clocksource_incumbent_type: m5.large
    options: *options
  compare:
    short_description: Measure other clocksources, and restore the original
    description:
      - Switches each host to each source in turn, benchmarks it, and recommends one. Nothing is persisted.
    examples: |
      - name: Find what the TSC would gain
        hosts: databases
        gather_facts: false
        tasks:
          - name: Compare
            ansible.builtin.import_role:
              name: fleetclock.timers.clocksource
              tasks_from: compare
            vars:
              clocksource_compare: [tsc]
    options: *options
  audit:
    short_description: Give facts, findings and advice for each host, without changing or benchmarking it
    description:
      - Reads each host in one round trip, and writes the run folder and its report. It needs no root.
      - It takes the variables of the C(timer_results) role, such as C(timer_results_fail_on).
    examples: |
      - name: Check the clocks
        hosts: all
        gather_facts: false
        tasks:
          - name: Audit
            ansible.builtin.import_role:
              name: fleetclock.timers.clocksource
              tasks_from: audit
            vars:
              timer_results_fail_on: critical
