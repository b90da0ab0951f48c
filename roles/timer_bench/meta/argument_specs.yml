---
argument_specs:
  main:
    short_description: Measure what reading the time costs on each host
    description:
      - Builds the programs on the controller, runs them on each host, and writes the run folder and its report.
      - It needs no root, and leaves only its cached programs on a host.
    author: The fleetclock maintainers
    examples: |
      - name: Measure hosts that are in service
        hosts: databases
        gather_facts: false
        tasks:
          - name: Benchmark
            ansible.builtin.import_role:
              name: fleetclock.timers.timer_bench
            vars:
              timer_bench_max_workers: 1
    options:
      timer_bench_profile:
        description: How long to measure. V(smoke) takes about a second for each language, and V(full) takes minutes.
        type: str
        default: default
        choices: [smoke, default, full]
      timer_bench_languages:
        description: The languages to measure.
        type: list
        elements: str
        default: [c, java]
      timer_bench_max_workers:
        description: >-
          A cap on the CPUs that a run loads; 1 suits a host in service. With 0 it loads all, but at most four on
          C(hpet) and C(acpi_pm), and C(benchmark) loads one of a busy host. C(tune) keeps to it when it checks the counter.
        type: int
        default: 0
      timer_bench_census_seconds:
        description: >-
          How long C(audit) or C(benchmark) counts each service's time system calls, up to 300. It needs root.
          0 takes no census, and C(weekly) sets 5.
        type: int
        default: 0
      timer_bench_jvms:
        description: >-
          JVMs to measure beside the host's default one, each as its home or its C(bin/java).
          V(all) stands for every JVM in the usual places.
        type: list
        elements: str
        default: []
      timer_bench_jvm_flags:
        description: Flags for every JVM that measures, such as V(-XX:+UseG1GC). Other users of a host can see them.
        type: list
        elements: str
        default: []
      timer_bench_sample:
        description: Measure only this many hosts of each instance type and image, and record the facts of the rest. 0 measures all.
        type: int
        default: 0
      timer_bench_neighbours:
        description: Hosts with the same value, such as the name of their hypervisor, are never measured at the same time.
        type: raw
        default: ""
      timer_bench_work_dir:
        description: >-
          Where programs are cached on the host. It must allow execution, and if the default does not, another folder
          is used. It and its parents must belong to the login or root,
          and not be writable by others. Caches are rebuilt once after an upgrade.
        type: str
        default: ~/.cache/fleetclock
      timer_bench_cache_dir:
        description: >-
          Where built programs are cached on the controller. C(tune) uses it too, for its check of the counter. It and
          its parents must belong to the login or root, and not be writable by others. The cache is rebuilt once after
          an upgrade.
        type: str
        default: ~/.cache/fleetclock-build
      timer_bench_build:
        description: Where the C program is compiled. V(host) uses the host's C(cc), as architectures other than x86-64 and arm64 need.
        type: str
        default: controller
        choices: [controller, host]
      timer_bench_install_tools:
        description: >-
          Whether a missing JDK or hyperfine may be installed, as root or with C(sudo -n). The local inventory sets it.
        type: bool
        default: false
      timer_bench_timeout:
        description: Seconds after which a program is stopped. With 0 it is 60, 120 or 600, by profile.
        type: int
        default: 0
      timer_bench_lock_seconds:
        description: How long to wait for another benchmark on the same host.
        type: int
        default: 120
  # It declares no options. The settings task checks them.
  recheck:
    short_description: Measure a run's suspects again, and then check it for regressions
    description:
      - >-
        Visits only the hosts that seem to have slowed, up to four times each and with no more workers than in the run.
        It then judges all of their figures, as the C(regressions) entry point of C(timer_results) does.
      - It takes the variables of C(main) and of C(timer_results), such as C(timer_results_bad_runs).
    examples: |
      - name: Accuse no host for a noisy neighbour
        hosts: databases
        gather_facts: false
        tasks:
          - name: Recheck the newest run
            ansible.builtin.import_role:
              name: fleetclock.timers.timer_bench
              tasks_from: recheck
  weekly:
    short_description: Audit, benchmark, check for regressions and publish
    description:
      - Writes an audit's run and a benchmark's, and then does what C(recheck) does. Hosts are failed only at the end.
      - If C(timer_results_run_id) is set, the audit's run has that name with C(-audit) after it.
    examples: |
      - name: Review the databases each week
        hosts: databases
        gather_facts: false
        tasks:
          - name: Do the weekly job
            ansible.builtin.import_role:
              name: fleetclock.timers.timer_bench
              tasks_from: weekly
            vars:
              timer_bench_sample: 5
