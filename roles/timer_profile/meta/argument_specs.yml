---
argument_specs:
  main:
    short_description: Measure how much of a running workload's CPU goes to reading the time
    description:
      - Samples a process, a systemd unit or the whole host with C(perf), and writes the run folder and its report.
      - It restarts nothing, installs nothing and changes no setting.
    author: The fleetclock maintainers
    examples: |
      - name: Find what the clock costs Cassandra
        hosts: databases
        gather_facts: false
        tasks:
          - name: Profile
            ansible.builtin.import_role:
              name: fleetclock.timers.timer_profile
            vars:
              timer_profile_unit: cassandra.service
              timer_profile_seconds: 60
    options:
      timer_profile_pid:
        description: The process to profile, with its threads and descendants. With 0 and no unit, the whole host.
        type: int
        default: 0
      timer_profile_unit:
        description: The systemd unit to profile, such as V(cassandra.service).
        type: str
        default: ""
      timer_profile_seconds:
        description: How long to sample, from 1 to 600.
        type: int
        default: 30
      timer_profile_hertz:
        description: Samples a second on each busy CPU, from 1 to 999. A workload on many cores gets fewer.
        type: int
        default: 99
      timer_profile_max_mib:
        description: The size at which a recording is stopped, from 1 to 4096.
        type: int
        default: 128
      timer_profile_stacks:
        description: >-
          How callers are found. V(fp) follows frame pointers, and V(dwarf) unwinds without them.
          V(auto) takes V(fp) for JVMs, Go and the whole host, and V(dwarf) for the rest.
        type: str
        default: auto
        choices: [auto, fp, dwarf]
      timer_profile_jvm_attach:
        description: May attach to JVMs with C(jcmd), for the names of Java methods. The share does not need it.
        type: bool
        default: false
      timer_profile_before:
        description: >-
          The profile run to show as before. By default it is the host's newest profile of the same target on another
          clocksource.
        type: str
        default: ""
      timer_profile_become:
        description: Profile as root. Turn it off where the SSH user may run C(perf) on the kernel and the workload.
        type: bool
        default: true
