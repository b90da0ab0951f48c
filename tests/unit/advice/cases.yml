---
# Hosts and the advice that they should get. The table is model-labelled: each host is a reconstruction from the source
# named, not a recording of a real machine, and no vendor has reviewed the labels.
#
# `host` is as tests/support/machines.py takes it; the source in use is the first one offered unless it says otherwise.
# `advice` is the action, the source and the rule. `alarms` lists every finding that is a warning or worse.
- name: EC2 on Xen, through system calls, without nonstop_tsc
  source: zalando-stups/taupage#478
  host: {machine: ec2-xen, offered: xen tsc hpet acpi_pm, cpu: constant, path: syscall}
  advice: switch tsc ec2-xen
  alarms: {syscall-fallback: warning, slow-clocksource: warning}
- name: EC2 on Xen, from an image whose builder only wrote to sysfs
  source: awslabs/amazon-eks-ami#1328
  host: {machine: ec2-xen, offered: xen tsc hpet acpi_pm, cpu: constant, path: null}
  advice: switch tsc ec2-xen
  alarms: {slow-clocksource: warning}
- name: EC2 on Xen, set up by AWS's recipe
  source: awslabs/amazon-eks-ami#2746
  host: {machine: ec2-xen, offered: xen tsc hpet, current: tsc, cpu: constant, cmdline: clocksource=tsc tsc=reliable}
  advice: keep tsc ec2-xen
  mentions: {kernel-argument: tsc=reliable}
- name: EC2 on Xen, after a package regenerated the boot entries
  source: awslabs/amazon-eks-ami#2746
  host: {machine: ec2-xen, offered: xen tsc hpet, current: tsc, cpu: constant, cmdline: clocksource=tsc, next: quiet}
  advice: keep tsc ec2-xen
  alarms: {next-boot-differs: warning}
  mentions: {next-boot-differs: will change the clocksource from tsc to xen}
- name: EC2 on Xen, with xen asked for by name
  source: awslabs/amazon-eks-ami#2144
  host: {machine: ec2-xen, offered: xen tsc hpet, cpu: constant, cmdline: clocksource=xen, path: syscall}
  advice: investigate xen deliberate
  alarms: {syscall-fallback: warning, slow-clocksource: warning}
- name: Nitro on kvm-clock, through the vDSO
  source: awslabs/amazon-eks-ami#2144
  host: {machine: nitro, offered: kvm-clock tsc acpi_pm}
  advice: switch tsc ec2-nitro
  says: The gain is small
- name: Nitro on kvm-clock, measured a few nanoseconds behind
  source: awslabs/amazon-eks-ami#2144
  host: {machine: nitro, offered: kvm-clock tsc acpi_pm}
  costs: {kvm-clock: 30, tsc: 25}
  advice: switch tsc ec2-nitro
  says: "25 ns on tsc and 30 ns on kvm-clock: the gain is small"
- name: Nitro where tsc measures far slower
  source: awslabs/amazon-eks-ami#1328
  host: {machine: nitro, offered: kvm-clock tsc acpi_pm}
  costs: {kvm-clock: 30, tsc: 90}
  advice: keep kvm-clock measured
- name: Nitro on tsc
  source: awslabs/amazon-eks-ami#2144
  host: {machine: nitro, offered: tsc kvm-clock acpi_pm}
  advice: keep tsc ec2-nitro
- name: Nitro held on kvm-clock by a script, after AWS's earlier advice
  source: awslabs/amazon-eks-ami#1328
  host:
    machine: nitro
    offered: tsc kvm-clock acpi_pm
    current: kvm-clock
    files: {etc/rc.local: echo kvm-clock > /sys/devices/system/clocksource/clocksource0/current_clocksource}
  advice: keep kvm-clock deliberate
  mentions: {other-setter: /etc/rc.local}
- name: Graviton, from an image that asks for tsc
  source: awslabs/amazon-eks-ami#1328
  host: {machine: nitro, offered: arch_sys_counter, cpu: arm, cmdline: clocksource=tsc}
  advice: keep arch_sys_counter arm
  mentions: {cmdline-mismatch: harmless}
- name: Arm with a counter erratum
  source: armbian/build#1328
  host: {machine: none, offered: arch_sys_counter, cpu: arm, path: syscall}
  advice: keep arch_sys_counter arm-erratum
  alarms: {syscall-fallback: warning}
  says: nothing to switch to, and reading the counter directly is unsafe
- name: Arm on Azure
  source: Linux, Documentation/virt/hyperv/clocks.rst
  host: {machine: azure, offered: arch_sys_counter, cpu: arm}
  advice: keep arch_sys_counter arm
- name: Xen outside EC2, where tsc is ten times faster
  source: QubesOS/qubes-issues#8061
  host: {machine: xen, offered: xen tsc, path: syscall}
  costs: {xen: 300, tsc: 25}
  advice: investigate xen xen
  alarms: {syscall-fallback: warning}
  says: speed alone is no reason
- name: Xen outside EC2, forced onto tsc
  source: QubesOS/qubes-issues#8061
  host: {machine: xen, offered: xen tsc, current: tsc, cpu: constant, cmdline: clocksource=tsc}
  advice: investigate tsc deliberate
  alarms: {tsc-not-invariant: warning}
- name: Xen outside EC2, forced onto a TSC that the CPU calls invariant
  source: QubesOS/qubes-issues#8061
  host: {machine: xen, offered: xen tsc, current: tsc, cmdline: clocksource=tsc}
  advice: investigate tsc deliberate
  alarms: {source-needs-action: warning}
- name: Xen outside EC2, through the vDSO
  source: Linux, arch/x86/xen/time.c
  host: {machine: xen, offered: xen tsc}
  advice: keep xen xen
- name: Xen with a TSC that the kernel itself prefers
  source: Linux, arch/x86/xen/time.c
  host: {machine: xen, offered: tsc xen}
  advice: keep tsc xen-trusted-tsc
- name: Xen guest that lost its TSC at a resume
  source: QubesOS/qubes-issues#7404
  host: {machine: xen, offered: xen, log: ["tsc: Marking TSC unstable due to clocksource watchdog"]}
  advice: investigate xen tsc-lost
  alarms: {tsc-unstable: warning}
- name: Ryzen that fell to hpet after days
  source: sozu-proxy/sozu#500
  host:
    machine: metal
    offered: hpet acpi_pm
    path: syscall
    log:
      - "clocksource: timekeeping watchdog on CPU5: Marking clocksource 'tsc' as unstable because the skew is too large:"
      - "tsc: Marking TSC unstable due to clocksource watchdog"
      - "clocksource: Switched to clocksource hpet"
  advice: investigate hpet tsc-lost
  alarms: {tsc-unstable: critical, syscall-fallback: warning}
  says: Only a reboot brings it back, and clocksource_force cannot
  mentions: {tsc-unstable: '"tsc: Marking TSC unstable due to clocksource watchdog"'}
- name: The same Ryzen, seen without root
  source: sozu-proxy/sozu#500
  host: {machine: metal, offered: hpet acpi_pm, path: syscall, log: null}
  advice: investigate hpet tsc-lost
  alarms: {tsc-unstable: critical, syscall-fallback: warning}
  mentions: {tsc-unstable: does not offer tsc, audit-incomplete: the kernel's log}
- name: Invariant flags, but a warp between CPUs
  source: RPCS3/rpcs3#16382
  host:
    machine: metal
    offered: hpet acpi_pm
    path: syscall
    log:
      - Measured 7309500619 cycles TSC warp between CPUs, turning off TSC clock.
      - "tsc: Marking TSC unstable due to check_tsc_sync_source failed"
  advice: investigate hpet tsc-lost
  alarms: {tsc-unstable: critical, syscall-fallback: warning}
  says: tsc=reliable would only hide the fault, and spans timed by the raw counter are unsafe
- name: The command line says tsc, and the host runs hpet
  source: cyring/CoreFreq#308
  host:
    machine: metal
    offered: hpet acpi_pm
    cmdline: clocksource=tsc
    path: syscall
    log: ["tsc: Marking TSC unstable due to clocksource watchdog"]
  advice: investigate hpet tsc-lost
  alarms: {tsc-unstable: critical, syscall-fallback: warning, cmdline-mismatch: warning}
- name: A demoted TSC that a periodic tick still lists
  source: coreos/bugs#185
  host: {machine: metal, offered: refined-jiffies jiffies tsc, path: syscall}
  advice: investigate refined-jiffies tsc-lost
  alarms: {tsc-unstable: critical, syscall-fallback: warning}
- name: A server booted with tsc=unstable
  source: Linux, arch/x86/kernel/tsc.c
  host: {machine: metal, offered: hpet acpi_pm, cmdline: tsc=unstable, path: syscall, log: null}
  advice: investigate hpet tsc-lost
  alarms: {tsc-unstable: warning, syscall-fallback: warning, kernel-argument: warning}
- name: A healthy server
  source: Linux, arch/x86/kernel/tsc.c
  host: {machine: metal, offered: tsc hpet acpi_pm}
  advice: keep tsc invariant-tsc
- name: A server that someone switched to hpet by hand
  source: Linux, kernel/time/clocksource.c
  host: {machine: metal, offered: tsc hpet acpi_pm, current: hpet, path: syscall}
  advice: switch tsc invariant-tsc
  alarms: {syscall-fallback: warning, slow-clocksource: warning, next-boot-differs: warning}
  mentions: {next-boot-differs: A reboot may change}
- name: A Xen guest that a database's tuner moves to tsc at each start
  source: Linux, kernel/time/clocksource.c
  host: {machine: ec2-xen, offered: xen tsc hpet, current: tsc, cpu: constant}
  advice: keep tsc ec2-xen
  alarms: {next-boot-differs: warning}
  mentions: {next-boot-differs: Something that the audit did not find has set tsc}
- name: A server on hpet by its command line
  source: projectacrn/acrn-hypervisor#517
  host: {machine: metal, offered: tsc hpet acpi_pm, current: hpet, cmdline: clocksource=hpet, path: syscall}
  advice: investigate hpet deliberate
  alarms: {syscall-fallback: warning, slow-clocksource: warning}
- name: A server whose entries a dry run has rewritten
  source: linux-system-roles/bootloader#221
  host: {machine: metal, offered: tsc hpet acpi_pm, next: clocksource=hpet}
  advice: keep tsc invariant-tsc
  alarms: {next-boot-differs: warning}
- name: Proxmox on ZFS, whose GRUB files boot nothing
  source: strongtz/i915-sriov-dkms#208
  host: {machine: metal, offered: tsc hpet, next: clocksource=hpet, files: {etc/kernel/proxmox-boot-uuids: 1A2B-3C4D}}
  advice: keep tsc invariant-tsc
  mentions: {audit-incomplete: proxmox-boot-tool}
- name: A server with the vDSO turned off
  source: Linux, Documentation/admin-guide/kernel-parameters.txt
  host: {machine: metal, offered: tsc hpet, cmdline: vdso=0, path: syscall}
  advice: investigate tsc vdso-off
  alarms: {syscall-fallback: warning, kernel-argument: warning}
- name: A KVM guest without nonstop_tsc
  source: erigones/esdc-factory#114
  host: {machine: kvm, offered: kvm-clock tsc hpet acpi_pm, cpu: constant}
  costs: {kvm-clock: 60, tsc: 20}
  advice: keep kvm-clock kvm
  mentions: {tsc-not-invariant: nonstop_tsc}
- name: A KVM guest with tsc=reliable
  source: erigones/esdc-factory#114
  host: {machine: kvm, offered: kvm-clock tsc hpet, cpu: constant, cmdline: tsc=reliable}
  advice: keep kvm-clock kvm
  alarms: {kernel-argument: warning}
- name: A KVM guest without nonstop_tsc, switched to tsc by hand
  source: erigones/esdc-factory#114
  host: {machine: kvm, offered: kvm-clock tsc hpet, current: tsc, cpu: constant}
  advice: switch kvm-clock kvm
  alarms: {tsc-not-invariant: warning, next-boot-differs: warning}
- name: A KVM guest with an invariant TSC
  source: Linux, arch/x86/kernel/kvmclock.c
  host: {machine: kvm, offered: tsc kvm-clock}
  advice: keep tsc kvm-invariant
- name: A KVM guest that never had tsc
  source: Linux, arch/x86/kernel/kvmclock.c
  host: {machine: kvm, offered: kvm-clock acpi_pm, cpu: plain, log: ["tsc: Marking TSC unstable due to TSCs unsynchronized"]}
  advice: keep kvm-clock kvm
- name: The same guest, seen without root
  source: Linux, arch/x86/kernel/tsc.c
  host: {machine: kvm, offered: kvm-clock acpi_pm, cpu: plain, log: null}
  advice: keep kvm-clock kvm
  mentions: {tsc-unstable: may never have offered tsc}
- name: A KVM guest that lost its TSC, and whose log has wrapped
  source: Linux, arch/x86/kernel/tsc.c
  host: {machine: kvm, offered: kvm-clock acpi_pm, cpu: constant}
  advice: investigate kvm-clock tsc-lost
  alarms: {tsc-unstable: warning}
- name: A Nitro guest that lost its TSC, seen without root
  source: Linux, arch/x86/kernel/tsc.c
  host: {machine: nitro, offered: kvm-clock acpi_pm, log: null}
  advice: investigate kvm-clock tsc-lost
  alarms: {tsc-unstable: warning}
  mentions: {tsc-unstable: until it finds fault with it}
- name: A KVM guest whose host has no stable TSC
  source: Linux, arch/x86/kernel/kvmclock.c
  host: {machine: kvm, offered: kvm-clock tsc acpi_pm, path: syscall}
  advice: investigate kvm-clock kvm-invariant
  alarms: {syscall-fallback: warning}
- name: Firecracker with kvm-clock on its command line
  source: deeplethe/forkd#288
  host: {machine: none, offered: tsc kvm-clock, current: kvm-clock, cmdline: clocksource=kvm-clock, next: null}
  advice: keep kvm-clock kvm-invariant
  says: on purpose
- name: Azure on the reference page
  source: redpanda-data/redpanda#6290
  host:
    machine: azure
    offered: hyperv_clocksource_tsc_page acpi_pm
    log: ["tsc: Marking TSC unstable due to running on Hyper-V"]
  advice: keep hyperv_clocksource_tsc_page hyperv
- name: Azure on the reference page, seen without root
  source: redpanda-data/redpanda#6290
  host: {machine: azure, offered: hyperv_clocksource_tsc_page acpi_pm, log: null}
  advice: keep hyperv_clocksource_tsc_page hyperv
- name: Azure on a newer hypervisor
  source: SAP/arp142-hana#118
  host: {machine: azure, offered: tsc hyperv_clocksource_tsc_page acpi_pm, cpu: reliable}
  advice: keep tsc hyperv-invariant
- name: Linux as Hyper-V's root partition, which keeps its TSC and lacks the flag tsc_reliable
  source: Linux, drivers/clocksource/hyperv_timer.c
  host: {machine: none, offered: tsc hyperv_clocksource_tsc_page hpet acpi_pm}
  advice: keep tsc hyperv-trusted-tsc
- name: Google Cloud on kvm-clock
  source: SAP/arp142-hana#122
  host: {machine: gcp, offered: kvm-clock tsc acpi_pm}
  advice: keep kvm-clock google-cloud
- name: Google Cloud on tsc
  source: SAP/arp142-hana#122
  host: {machine: gcp, offered: tsc kvm-clock acpi_pm}
  advice: keep tsc google-cloud
- name: VMware on tsc
  source: Linux, arch/x86/kernel/cpu/vmware.c
  host: {machine: vmware, offered: tsc hpet acpi_pm, cpu: reliable}
  advice: keep tsc vmware
- name: VMware, demoted after long interrupt delays
  source: fbelavenuto/arpl#244
  host:
    machine: vmware
    offered: acpi_pm
    path: syscall
    log:
      - "hrtimer: interrupt took 11082175 ns"
      - "clocksource: timekeeping watchdog: Marking clocksource 'tsc' as unstable because the skew is too large:"
  advice: investigate acpi_pm tsc-lost
  alarms: {tsc-unstable: critical, syscall-fallback: warning}
  says: the hypervisor's host
- name: WSL2, running 7% fast
  source: microsoft/WSL#11790
  host: {machine: wsl, offered: tsc hyperv_clocksource_tsc_page acpi_pm, cpu: reliable, ppm: 70000}
  advice: investigate tsc wrong-rate
  alarms: {clock-rate: warning}
  says: against an outside clock
- name: gVisor, which has no clocksource files
  source: Linux, kernel/time/clocksource.c
  host: {machine: none, offered: "", log: null, files: {run/systemd/container: gvisor}}
  advice: investigate None unseen
  alarms: {source-needs-action: warning}
  says: Audit the host
- name: A container on a Nitro host
  source: Linux, kernel/time/clocksource.c
  host: {machine: nitro, offered: kvm-clock tsc, log: null, files: {run/systemd/container: docker}}
  advice: switch tsc ec2-nitro
  says: only on its host
- name: An emulated guest
  source: Linux, kernel/time/clocksource.c
  host: {machine: kvm, offered: tsc hpet acpi_pm, cpu: constant}
  advice: keep tsc kernel-choice
- name: A source from a kernel module
  source: cyring/CoreFreq#54
  host: {machine: metal, offered: corefreq tsc hpet}
  advice: keep corefreq no-rule
- name: Hyper-V without the reference page, seen by a user who may not read the log
  source: Linux, arch/x86/kernel/cpu/mshyperv.c
  host: {machine: azure, offered: hyperv_clocksource_msr acpi_pm, path: syscall, log: null}
  advice: investigate hyperv_clocksource_msr no-rule
  alarms: {syscall-fallback: warning}
- name: Arm on its memory-mapped counter
  source: Linux, drivers/clocksource/arm_arch_timer_mmio.c
  host: {machine: none, offered: arch_sys_counter arch_mmio_counter, current: arch_mmio_counter, cpu: arm, path: syscall}
  advice: switch arch_sys_counter arm
  alarms: {syscall-fallback: warning, slow-clocksource: warning, next-boot-differs: warning}
