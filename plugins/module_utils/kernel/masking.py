"""The one rule for showing kernel arguments: what is known to be harmless stays, and the rest is masked.

Network boots carry passwords and tokens under any name, and results get passed around. Code on the controller sees
only the masked line, so an argument that it judges must be listed here.
"""

from __future__ import annotations

import re
from functools import lru_cache

from ..system.program_output import MASK
from . import cmdline

# In both patterns '-' stands for '_' too, as it does to the kernel.
_HARMLESS_FLAGS = re.compile(
    r"""
    -- | ro | rw | quiet | splash | rhgb | debug | single | recovery | emergency | rescue | placeholder | rootwait
    | threadirqs | earlyprintk | earlycon | ignore-loglevel | text
    | no-?(tsc|hpet|kvmclock(-vsyscall)?|steal-acc|timer-check|vmw-sched-clock|modeset|smt|smp|pti|kaslr|l?apic|x2apic
          |resume|softlockup|watchdog|spectre-v[12]|hz)
    """,
    re.VERBOSE,
)
_HARMLESS_NAMES = re.compile(
    r"""
    # Time
    clocksource(\.[a-z-]+)? | clock | tsc(-early-khz)? | hpet | vdso(32)? | highres | nohz(-full)? | skew-tick
    | fleetclock\.trial
    # What boots
    | BOOT-IMAGE | initrd | init | root | rootfstype | rootdelay | resume(-offset)? | ostree | boot | modules
    | rd\.(lvm\.(lv|vg)|md\.uuid|luks\.uuid|emergency|shell) | fsck\.(mode|repair)
    | systemd\.(unit|unified-cgroup-hierarchy|show-status) | cgroup-(enable|disable|no-v1) | swapaccount
    # Consoles and crashes
    | console(blank)? | earlyprintk | earlycon | loglevel | log-buf-len | printk\.[a-z]+ | vga | splash | vt\.handoff
    | panic | crashkernel | nmi-watchdog | mce
    # CPUs and memory
    | isolcpus | rcu-nocbs | irqaffinity | maxcpus | nr-cpus | nosmt | preempt | idle | (intel|amd)-pstate
    | (intel-idle|processor)\.max-cstate | cpuidle\.(off|governor) | mitigations | pti | spectre-v2 | clearcpuid
    | mem | numa(-balancing)? | (default-)?hugepagesz | hugepages | transparent-hugepage
    # Devices and policy
    | acpi | apic | pci | pcie-aspm | ((intel|amd)-)?iommu | iommu\.(passthrough|strict) | elevator
    | nvme-core\.(io-timeout|max-retries) | net\.ifnames | biosdevname | ipv6\.disable | (modprobe\.|module-)blacklist
    | selinux | enforcing | apparmor | security | lsm | lockdown | audit | fips
    """,
    re.VERBOSE,
)
# Even under such a name, a value has no URL, login or option of its own: root= can name a server and its password.
_HARMLESS_VALUE = re.compile(
    r"(?!.*(?://|iscsi:))(?:(?:PART)?(?:UUID|LABEL)=|ZFS=)?(?:\((?:hd|\$)[\w,]+\))?[\w.,:/\\+-]*", re.ASCII
)
_NAME = re.compile(r"(?:[a-z0-9][a-z0-9_-]{0,39}|[A-Z][A-Z0-9_]{0,39})(?:\.[\w-]+)*", re.ASCII)
# What follows such a word may be the rest of a secret, so that not even a name is shown from there on.
_RUNS_ON = re.compile(r"""'|\\"|[\\;]$|^[#-]|^(?i:password\w*|passwd|cryptomount)$""")


@lru_cache(maxsize=64)
def masked(line: str, also_harmless: re.Pattern[str] | None = None) -> str:
    """The command line with its spacing kept. An unknown argument keeps its name, and an unknown bare word nothing."""
    pieces, position, shows_names = [], 0, True
    for start, end in cmdline.spans(line):
        word = line[start:end]
        if not (_is_harmless(word) or (also_harmless and also_harmless.fullmatch(word))):
            name, equals, _value = word.lstrip('"').partition("=")
            has_name = shows_names and equals and _NAME.fullmatch(name)
            shows_names = shows_names and not _RUNS_ON.search(word)
            word = f"{name}={MASK}" if has_name else MASK
        pieces += [line[position:start], word]
        position = end
    return "".join(pieces) + line[position:]


def masked_argument(name: str, value: str | None) -> str:
    """Masks one argument, for a message."""
    if value and " " in value:
        value = f'"{value}"'
    return masked(f"{name}={value}")


def shown_name(argument: str) -> str:
    """The argument without its value, for a message."""
    return masked(f'"{argument}"').strip('"').partition("=")[0]


def _is_harmless(word: str) -> bool:
    name, equals, value = cmdline.unquoted(word).partition("=")
    name = name.replace("_", "-")
    if not equals:
        return bool(_HARMLESS_FLAGS.fullmatch(name))
    return bool(_HARMLESS_NAMES.fullmatch(name) and _HARMLESS_VALUE.fullmatch(value))
