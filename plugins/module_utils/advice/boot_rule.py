"""The table of platforms as a shell script, for images that pick their source at each boot."""

from __future__ import annotations

import shlex

from ..kernel.sources import SLOW
from .platforms import PLATFORMS, pick, platform_for
from .situation import Situation

# Only shell built-ins and sleep: an image may have little else this early. Its test runs it beside source_at_boot().
_SCRIPT = r"""# Picks the clocksource that suits the platform on which this image boots.
# Usage: sh THIS [ROOT], where ROOT stands in for / in tests.
set -f
root=${1:-}
sysfs=$root/sys/devices/system/clocksource/clocksource0

load() { line=; [ -r "$1" ] && read -r line <"$1"; }
among() { case " $2 " in *" $1 "*) return 0 ;; esac; return 1; }
finish() { echo "fleetclock: $*"; exit 0; }

flags=
while IFS=: read -r name value; do
  case $name in flags*) flags=$value; break ;; esac
done <"$root/proc/cpuinfo"

# tsc is offered only once it is calibrated. Nothing in the boot waits for this script.
for pause in 1 1 1 1 2 4 0; do
  load "$sysfs/available_clocksource"; offered=$line
  if among tsc "$offered" || ! among tsc "$flags"; then break; fi
  sleep "$pause"
done
load "$sysfs/current_clocksource"; current=$line
[ -n "$current" ] || finish "no clocksource is visible; nothing was changed"

traits=$flags
case $offered in tsc | "tsc "*) traits="$traits tsc-first" ;; esac
ticks=
for name in $offered; do
  # A tsc that is listed below jiffies has been marked unstable.
  [ "$name$ticks" = tsc-demoted ] || traits="$traits offers:$name"
  [ "$name" = jiffies ] && ticks=-demoted
done
load "$root/sys/class/dmi/id/sys_vendor"; vendor=$line
case $vendor in "Amazon EC2") traits="$traits aws" ;; VMware*) traits="$traits vmware" ;; esac
load "$root/sys/class/dmi/id/bios_version"
case $line in *[Aa]mazon*) traits="$traits aws" ;; esac
load "$root/sys/hypervisor/uuid"
case $line in [Ee][Cc]2*) [ "$vendor" = Xen ] || traits="$traits aws" ;; esac
load "$root/sys/class/dmi/id/product_name"
[ "$line" = "Google Compute Engine" ] && traits="$traits gcp"

asked=
load "$root/proc/cmdline"
for word in $line; do
  case $word in
    --) break ;;
    clock=pmtmr) asked=acpi_pm ;;
    clocksource=* | clock=*) asked=${word#*=} ;;
  esac
done
[ "$asked" = "$current" ] && finish "kept $current, which the kernel's command line asks for"

# platform RULE NEEDS SOURCES INSISTS: returns only if the row does not fit.
platform() {
  for need in $2; do among "$need" "$traits" || return 0; done
  safe=
  for name in $3; do among "offers:$name" "$traits" && safe="${safe:+$safe }$name"; done
  [ -n "$safe" ] || return 0
  best=${safe%% *}
  if [ "$best" = "$current" ] || { [ "$4" = no ] && among "$current" "$safe"; }; then
    finish "kept $current (rule $1)"
  fi
  among "$current" "$safe tsc @SLOW@" || finish "kept $current, which no rule covers"
  echo "$best" >"$sysfs/current_clocksource"
  load "$sysfs/current_clocksource"
  [ "$line" = "$best" ] && finish "switched from $current to $best (rule $1)"
  finish "asked for $best (rule $1), but the kernel runs $line"
}

@PLATFORMS@
finish "kept $current: no rule prefers any of: $offered"
"""


def script() -> str:
    rows = []
    for row in PLATFORMS:
        insists = "yes" if row.insists else "no"
        rows.append(shlex.join(["platform", row.rule, " ".join(row.needs), " ".join(row.sources), insists]))
    return _SCRIPT.replace("@SLOW@", " ".join(SLOW)).replace("@PLATFORMS@", "\n".join(rows))


def source_at_boot(host: Situation, asked: str | None) -> str | None:
    """Where the script leaves this host after a boot whose command line asks for `asked`."""
    if asked in host.offered:
        return asked
    first, platform = next(iter(host.offered), None), platform_for(host.traits)
    if platform and first in (*platform.sources, "tsc", *SLOW):
        return pick(platform, first)
    return first
