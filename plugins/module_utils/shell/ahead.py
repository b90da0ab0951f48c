"""What is fetched ahead of being asked for, so that a usual host costs one round trip. A test holds it to that."""

from __future__ import annotations

import shlex

from ..kernel.log import OF_INTEREST

_FUNCTIONS = r"""
most=1048577
text() { for name; do node "$R$name"; content "$R$name" $most; done; }
nodes() { for name; do node "$R$name"; done; }
"""

FACTS = (
    _FUNCTIONS
    + r"""
identity
cpus=/sys/devices/system/cpu source=/sys/devices/system/clocksource/clocksource0 dmi=/sys/class/dmi/id
text /proc/cpuinfo /proc/stat /proc/cmdline /proc/sys/kernel/osrelease /sys/devices/system/node/online \
  $source/current_clocksource $source/available_clocksource \
  $dmi/sys_vendor $dmi/product_name $dmi/bios_version $dmi/board_asset_tag $dmi/chassis_asset_tag \
  /sys/hypervisor/type /sys/hypervisor/guest_type /sys/hypervisor/uuid /proc/self/mounts \
  /etc/os-release /usr/lib/os-release /etc/machine-id /etc/image-id /etc/cloud/build.info
nodes /proc/self/ns/pid /run/systemd/container /.dockerenv /run/.containerenv /bin/sh
content "$R/bin/sh" 4096
glob "$R/lib/ld-musl-*"
first_lines "$R$cpus/cpu[0-9]*/topology/physical_package_id"
first_lines "$R$cpus/cpu[0-9]*/cpufreq/scaling_governor"
"""
)

TIME_AND_LOG = rf"""
first_lines "$R/proc/[0-9]*/comm"
nodes /run/chrony
if command -v chronyc >/dev/null; then run 5 chronyc -n -c tracking; fi
log "$R/dev/kmsg" {shlex.quote(OF_INTEREST)}
"""
