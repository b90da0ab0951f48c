"""An audit of a host that has only a shell."""

from __future__ import annotations

import base64
import re
from pathlib import Path
from typing import Callable, Mapping

from ...module_utils.audit.gather import Probe, gather
from ...module_utils.audit.setters import FILES, FOLDERS, PROFILES
from ...module_utils.facts.userland import UnknownUserland, build_of
from ...module_utils.kernel.ntp import KernelNtp
from ...module_utils.records.host_file import Sections
from ...module_utils.system.tree import Tree
from .library import FACTS, TIME_AND_LOG
from .machine import ShellMachine
from .protocol import Send, call

# The probe lives for a moment in a private folder, in the first of these places from which the login may execute.
# It is not started in any other way: a mount that is noexec is a policy.
PROBE = r"""
probe() {
  [ "${1%-musl}" = "$(uname -m)" ] || return
  asked probe "$1"
  for place in "${XDG_RUNTIME_DIR-}" "${TMPDIR-}" /tmp "${HOME-}" /var/tmp /run; do
    [ -d "$place" ] && [ -w "$place" ] && (
      folder=$(mktemp -d "$place/.fleetclock-XXXXXX") || exit
      trap 'rm -rf "$folder"' EXIT
      trap 'exit 1' HUP INT TERM PIPE
      printf %s "$2" | base64 -d >"$folder/probe" && chmod 700 "$folder/probe" && timeout -s KILL 30 "$folder/probe"
    ) && break
  done
  done_ 0
}
"""

_PROBED = re.compile(r"(\w+) (\w+) ([\w-]+) (-?\d{1,7}\.\d+)")
_PATHS = {"vdso": "vdso", "syscall": "syscall"}

_BOOT = r"""
file() { for name; do walk "$name" && content "$real" $most; done; }
paths() { for name; do walk "$name"; done; }
folder() { for name; do walk "$name" && names "$real"; done; }
# Runs a function on each entry of a folder, by its path in the root.
each() {
  walk "$2" && names "$real" || return
  for item in "$real"/*; do if [ -e "$item" ] || [ -L "$item" ]; then "$1" "${item#"$R"}"; fi; done
}
menu() { file "$1/grub.cfg" "$1/grubenv" "$1/custom.cfg" "$1/user.cfg"; }
start_of() { walk "$1" && content "$real" 256; }

file /usr/sbin/grub-mkconfig /usr/sbin/grub2-mkconfig /usr/bin/grub-mkconfig
text /proc/self/mountinfo /proc/sys/kernel/random/boot_id /var/lib/fleetclock-watch/changes
nodes /run/systemd/journal
names "${R:-/}"
folder /etc /etc/default /etc/kernel /etc/fleetclock /usr/lib/kernel /lib/modules
file /proc/cmdline /proc/xen/capabilities /etc/os-release /usr/lib/os-release /etc/machine-id /etc/fstab \
  /etc/default/grub /etc/kernel/cmdline /etc/kernel/entry-token /etc/kernel/install.conf /usr/lib/kernel/cmdline \
  /etc/fleetclock/image.json /etc/systemd/system/fleetclock-clocksource.service /etc/kernel/proxmox-boot-uuids \
  /etc/update-extlinux.conf /proc/sys/kernel/osrelease /.snapshots/grub-snapshot.cfg
paths /ostree/deploy /sysroot/ostree/deploy /etc/NIXOS /etc/debian_version /bin/sh
if walk /usr/bin/ostree; then paths /run/ostree/staged-deployment; fi
paths /usr/sbin/proxmox-boot-tool
for name in /etc/default/grub /etc/kernel/cmdline; do walk $name && status "$real"; done
for name in /etc/default/grub.d /etc/kernel/cmdline.d; do each file $name; done
each start_of /etc/grub.d
file /etc/grub.d/40_custom
for partition in /boot /boot/efi /efi; do
  if ! walk $partition; then continue; fi
  status "$real"
  folder $partition $partition/loader $partition/EFI/Linux $partition/grub $partition/grub2
  menu $partition/grub; menu $partition/grub2
  file $partition/loader/loader.conf
  for place in $partition $partition/syslinux $partition/extlinux; do
    if walk $place/ldlinux.sys; then file $place/extlinux.conf $place/syslinux.cfg; else folder $place; fi
  done
  paths $partition/firmware/cmdline.txt
  each file $partition/loader/entries
  each menu $partition/EFI
done
if walk /sys/firmware/efi/efivars && names "$real"; then
  for item in "$real"/Loader* "$real"/StubInfo-*; do file "${item#"$R"}"; done
fi
"""

_SETTERS = r"""
searched() { walk "$1" && holding "$real" $most clocksource; }
script() {
  case $1 in /proc/* | /sys/* | /dev/*) return ;; esac
  walk "$1" && [ -f "$real" ] || return
  content "$real" 2
  case $(head -c 2 "$real")$1 in '#!'* | *.sh) holding "$real" $most clocksource ;; esac
}
with_scripts() {
  walk "$2" && content "$real" $most || return
  named=$(head -c $most "$real" | LC_ALL=C grep "^[[:space:]]*${1:-[^#]}" | grep -oE -m 100 '/[[:alnum:]_./@+-]+')
  IFS=$nl
  set -- $named
  IFS=''
  for program; do script "$program"; done
}
unit() {
  case $1 in *.service) ;; *) return ;; esac
  units=${1##*/}
  with_scripts Exec "$1"
  if walk "/etc/systemd/system/$units.d" && names "$real"; then
    for dropped in "$real"/*; do with_scripts Exec "${dropped#"$R"}"; done
  fi
}
vendors_unit() { case $1 in *.service) walk "$1" && holding "$real" $most clock ;; esac; }
wanted_by() { case $1 in *.wants | *.requires) each "$of_each" "$1" ;; esac; }
for name in $files; do with_scripts '' "$name"; done
of_each=unit; each wanted_by /etc/systemd/system
for name in $folders; do if walk "$name"; then sift "$real" clocksource; each searched "$name"; fi; done
if walk /usr/lib/systemd/system; then
  sift "$real" clock; of_each=vendors_unit; each wanted_by /usr/lib/systemd/system
fi
lacking=''
file /etc/tuned/active_profile
if [ -s "$real" ]; then
  tuned() { file "$1/tuned.conf"; each searched "$1"; }
  for name in $profiles; do each tuned "$name"; done
fi
"""


def script(probes: Mapping[str, bytes]) -> str:
    setters = _SETTERS
    for name, paths in (("$files", FILES), ("$folders", FOLDERS), ("$profiles", PROFILES)):
        setters = setters.replace(name, " ".join(paths))
    calls = [_probing(build, program) for build, program in probes.items()]
    return "\n".join([FACTS, TIME_AND_LOG, _BOOT, setters, PROBE, *calls])


def _probing(build: str, program: bytes) -> str:
    return call("probe", build, base64.b64encode(program).decode())


def read_probe(said: str) -> Probe:
    found = _PROBED.search(said)
    if not found:
        return Probe(None, None)
    path, coarse_path, flag, correction = found.groups()
    ntp = None if flag == "unknown" else KernelNtp(flag == "in-step", float(correction))
    return Probe(_PATHS.get(path), ntp, _PATHS.get(coarse_path))


def audit(send: Send, likely: Mapping[str, bytes], probe_for: Callable[[str], bytes | None]) -> Sections:
    """Audits a host. `likely` has the probe's builds to send at once, and `probe_for` gives any other."""
    machine = ShellMachine(send)
    machine.fetch_ahead(script(likely))

    def probe() -> Probe:
        try:
            build = build_of(Tree("/", machine))
        except UnknownUserland:
            return Probe(None, None)
        program = likely.get(build) or probe_for(build)
        if not program:
            return Probe(None, None)
        return read_probe(machine.ask("probe", build, script=PROBE + _probing(build, program)).text)

    sections = gather(Path("/"), machine, probe)
    machine.require_answers()
    return sections
