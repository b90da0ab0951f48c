import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.facts.host import cpu_seconds, gather_host_facts
from ansible_collections.fleetclock.timers.plugins.module_utils.kernel.sysfs import FOLDER as SYSFS
from ansible_collections.fleetclock.timers.plugins.plugin_utils.bench.workbench import (
    Interval,
    Snapshot,
    conditions_during,
    weaknesses,
)
from ansible_collections.fleetclock.timers.plugins.plugin_utils.shell.library import FACTS
from ansible_collections.fleetclock.timers.plugins.plugin_utils.shell.machine import ShellMachine

from tests.support.own_shell import to_own_shell

DMI = "/sys/class/dmi/id"
METAL = "processor\t: 0\nmodel name\t: Intel(R)  Xeon(R) Gold\nflags\t\t: fpu tsc constant_tsc nonstop_tsc\n"
GUEST = METAL.replace("fpu", "fpu hypervisor")
GRAVITON = "processor\t: 0\nFeatures\t: fp asimd\nCPU implementer\t: 0x41\nCPU part\t: 0xd0c\n"


def write(root, files):
    for name, text in files.items():
        path = root / name.lstrip("/")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode() + b"\n")
    return root


def machine(vendor, product, sources, cpuinfo=GUEST, **others):
    return {
        f"{DMI}/sys_vendor": vendor,
        f"{DMI}/product_name": product,
        f"{SYSFS}/available_clocksource": sources + " ",
        "/proc/cpuinfo": cpuinfo,
        **{f"{DMI}/{name}": text for name, text in others.items()},
    }


def xen(guest_type):
    return {"/sys/hypervisor/type": "xen", "/sys/hypervisor/guest_type": guest_type}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (
            machine("Amazon EC2", "m5.large", "kvm-clock tsc", board_asset_tag="i-0abc"),
            {"platform": "nitro", "cloud": "aws", "instance_type": "m5.large", "instance_id": "i-0abc"},
        ),
        (
            machine("Amazon EC2", "m6g.large", "arch_sys_counter", GRAVITON),
            {"platform": "nitro", "cpu_model": "Neoverse-N1", "cpu_flags": []},
        ),
        (
            machine("Amazon EC2", "m7i.metal-24xl", "tsc hpet", METAL),
            {"platform": "bare-metal", "instance_type": "m7i.metal-24xl"},
        ),
        (
            {**machine("Xen", "HVM domU", "xen tsc hpet", bios_version="4.11.amazon"), **xen("HVM")},
            {"platform": "xen-hvm", "cloud": "aws", "instance_type": None},
        ),
        ({**xen("PV"), "/proc/cpuinfo": GUEST}, {"platform": "xen-pv", "cloud": None}),
        ({**machine("Xen", "HVM domU", "xen"), **xen("")}, {"platform": "xen-hvm"}),
        (
            machine(
                "Microsoft Corporation",
                "Virtual Machine",
                "hyperv_clocksource_tsc_page",
                chassis_asset_tag="7783-7084-3265-9085-8269-3286-77",
            ),
            {"platform": "hyperv", "cloud": "azure"},
        ),
        (machine("Microsoft Corporation", "Surface Laptop", "tsc", METAL), {"platform": "bare-metal"}),
        (machine("Google", "Google Compute Engine", "tsc kvm-clock"), {"platform": "kvm", "cloud": "gcp"}),
        (machine("VMware, Inc.", "VMware7,1", "tsc hpet"), {"platform": "vmware", "instance_type": None}),
        (machine("innotek GmbH", "VirtualBox", "kvm-clock tsc"), {"platform": "virtualbox"}),
        (machine("QEMU", "Standard PC", "kvm-clock tsc"), {"platform": "kvm", "emulated": False}),
        (machine("QEMU", "Standard PC", "tsc hpet"), {"platform": "qemu", "emulated": True}),
        (
            machine("Dell Inc.", "PowerEdge R650", "tsc hpet", METAL),
            {"platform": "bare-metal", "instance_type": "PowerEdge R650", "cpu_model": "Intel(R) Xeon(R) Gold"},
        ),
        (machine("ASRock", "To Be Filled By O.E.M.", "tsc", METAL), {"instance_type": None}),
        ({"/proc/sys/kernel/osrelease": "5.15.1-microsoft-standard-WSL2"}, {"platform": "wsl"}),
        (
            {**machine("Amazon EC2", "c5.large", "tsc"), "/.dockerenv": "", "/proc/self/mounts": "o / overlay rw 0 0"},
            {"platform": "container", "machine": "nitro"},
        ),
        (
            {**machine("", "", "tsc kvm-clock"), "/.dockerenv": "", "/proc/self/mounts": "/dev/vda / ext4 rw 0 0"},
            {"platform": "kvm"},
        ),
        ({}, {"platform": "unknown", "clocksource": {"current": None, "available": []}, "steal_share": None}),
        ({"/etc/os-release": "\ufeffID='ubuntu'\r\n\r\nVERSION_ID=\"24.04\"\r"}, {"image": "ubuntu-24.04"}),
        ({"/etc/os-release": "ID=debian\nIMAGE_ID=base\nIMAGE_VERSION=2026.03"}, {"image": "base-2026.03"}),
    ],
)
def test_facts(tmp_path, files, expected):
    facts = gather_host_facts(write(tmp_path, files))
    assert {name: facts[name] for name in expected} == expected


RULES = "-w /srv/secret -p wa\n-a always,exit -F arch=b64 -S execve\n-a always,exclude -F msgtype=CWD"


@pytest.mark.parametrize(
    ("status", "rules", "expected"),
    [
        ("echo enabled 1", RULES, "2 loaded"),
        ("echo enabled 2", "No rules", "0 loaded"),
        ("echo enabled 0", RULES, "off"),
        ("echo enabled 1", f"-a never,task\n{RULES}", "off"),
        ("echo You must be root >&2; exit 4", "", None),
    ],
)
def test_what_makes_a_system_call_dearer_comes_in_the_one_round_trip(tmp_path, status, rules, expected):
    flaws = "/sys/devices/system/cpu/vulnerabilities"
    files = {
        "/proc/cpuinfo": f"{METAL}microcode\t: 0x2b000603",
        f"{flaws}/meltdown": "Not affected",
        f"{flaws}/spectre_v2": "Mitigation: Retpolines; IBPB: conditional",
        "/sbin/auditctl": f"#!/bin/sh\nif [ $1 = -s ]; then {status}; else echo '{rules}'; fi",
    }
    (write(tmp_path, files) / "sbin/auditctl").chmod(0o755)
    shell = ShellMachine(to_own_shell, str(tmp_path))
    shell.fetch_ahead(FACTS)

    facts = gather_host_facts(tmp_path, shell)

    assert facts["mitigations"] == {"spectre_v2": "Mitigation: Retpolines; IBPB: conditional"}
    assert (facts["microcode"], facts.get("audit_rules")) == ("0x2b000603", expected)
    assert facts == gather_host_facts(tmp_path)
    assert shell.round_trips == 1


def test_a_host_that_does_not_tell_is_not_said_to_have_no_mitigations(tmp_path):
    assert not {"mitigations", "microcode", "audit_rules"} & set(gather_host_facts(tmp_path))


def test_a_pid_namespace_is_a_container(tmp_path):
    (tmp_path / "proc/self/ns").mkdir(parents=True)
    (tmp_path / "proc/self/ns/pid").symlink_to("pid:[4026532999]")
    assert gather_host_facts(tmp_path)["platform"] == "container"


@pytest.mark.parametrize(
    ("stat", "source", "extra", "expected"),
    [
        ("cpu 10 0 0 990 0 0 0 0", "tsc", {}, []),
        ("cpu 10 0 0 890 0 0 0 100", "tsc", {}, ["steal"]),
        ("cpu 600 0 0 400 0 0 0 0", "tsc", {}, ["busy"]),
        ("cpu 10 0 0 990 0 0 0 0", "hpet", {}, ["clocksource-changed"]),
        ("cpu 10 0 0 990 0 0 0 0", "tsc", {"quota_cpus": 0.5, "allowed_cpus": 2}, ["quota"]),
        ("cpu 10 0 0 990 0 0 0 0", "tsc", {"quota_cpus": 4, "allowed_cpus": 2}, []),
    ],
)
def test_weak_figures(stat, source, extra, expected):
    interval = Interval(
        Snapshot(cpu_seconds("cpu 0 0 0 0 0 0 0 0"), "tsc"), Snapshot(cpu_seconds(stat), source), 5, 0.1
    )
    assert weaknesses({**conditions_during([interval]), **extra}, emulated=False) == expected
