"""The shell's side of each question, and the scripts that fetch the usual answers ahead in one round trip.

They judge nothing, and suit dash, bash and BusyBox's ash. An answer is three fields, each after the mark $T: the
question's words, a body and a status. $R is the root, which is empty except in tests.
"""

from __future__ import annotations

import shlex

from ...module_utils.facts.host import AUDITCTL
from ...module_utils.kernel.log import OF_INTEREST

LIBRARY = r"""
nl='
'
links=$nl lacking=''
asked() { printf %s "$T"; printf '%s\0' "$@"; printf %s "$T"; }
done_() { printf '%s%s' "$T" "$1"; }

identity() {
  asked identity
  printf '%s\0' "$(uname -m)" "$(uname -r)" "$uid" "$(getconf GNU_LIBC_VERSION)"
  done_ 0
}
variable() { asked variable "$1"; eval "printf %s \"\${$1-}\""; done_ 0; }
home() { asked home "$1"; eval "printf %s ~$1"; done_ 0; }
which_() { asked which_ "$1"; (PATH=$own_path; command -v "$1"); done_ $?; }
real_path() { asked real_path "$1"; readlink -f "$1"; done_ $?; }
user_name() { asked user_name; id -un; done_ $?; }
group() { asked group "$1"; getent group "$1" || grep "^[^:]*:[^:]*:$1:" /etc/group; done_ $?; }
mode_text() { asked mode_text "$1"; ls -ld "$1"; done_ $?; }
status() { asked status "$1"; stat -c '%d %i %f %u %g %Y' "$1"; done_ $?; }
glob() {
  asked glob "$1"
  for entry in $1; do if [ -e "$entry" ] || [ -L "$entry" ]; then printf '%s\0' "$entry"; fi; done
  done_ 0
}
first_lines() { asked first_lines "$1"; LC_ALL=C grep -m 1 '' $1 /dev/null; done_ 0; }

# Sets $target to what a link holds.
node() {
  target='' kind=-
  if [ -L "$1" ]; then
    case $links in
      *"$nl$1$nl"*) target=${links#*"$nl$1$nl>"}; target=${target%%"$nl"*} ;;
      *) target=$(readlink "$1") ;;
    esac
  fi
  case $seen in *"|$1|"*) return ;; esac
  if [ -d "$1" ]; then kind=d seen="$seen$1|"
    # Many paths lead through /bin or /lib, and a process for each would add up.
    case $1$target in "$1" | *"$nl"*) ;; *) links="$links$1$nl>$target$nl" ;; esac
  elif [ -f "$1" ]; then kind=f
  elif [ -e "$1" ]; then kind=o
  else
    above=${1%/*}
    until [ -d "${above:-/}" ] || [ "$above" = "${above%/*}" ]; do above=${above%/*}; done
    [ -x "${above:-/}" ] || kind=!
  fi
  if [ -r "$1" ]; then kind=${kind}r; fi
  if [ -x "$1" ]; then kind=${kind}x; fi
  printf '%snode\0%s\0%s%s%s%s' "$T" "$1" "$T" "$target" "$T" "$kind"
}

# Each step to a path of the root, as the kernel takes them. Sets $real, and fails if nothing is there.
walk() {
  rest=$1/ real=$R hops=0
  while [ -n "$rest" ]; do
    part=${rest%%/*} rest=${rest#*/}
    case $part in
      '' | .) continue ;;
      ..) [ "$real" = "$R" ] || real=${real%/*}; continue ;;
    esac
    node "$real/$part"
    if [ -n "$target" ]; then
      [ $((hops += 1)) -le 40 ] || return 1
      case $target in /*) real=$R ;; esac
      rest=$target/$rest
    else
      real=$real/$part
      [ -e "$real" ] || return 1
    fi
  done
}
reach() { node "$1"; walk "${1#"$R"}"; }

names() {
  [ -d "$1" ] && [ -r "$1" ] || return
  asked names "$1"
  for entry in "$1"/* "$1"/.[!.]* "$1"/..?*; do
    if [ -e "$entry" ] || [ -L "$entry" ]; then printf '%s\0' "${entry##*/}"; fi
  done
  done_ 0
}
content() {
  [ -f "$1" ] && [ -r "$1" ] || return
  asked content "$1"; head -c "$2" "$1"; done_ "$? $2"
}
holding() {
  [ -f "$1" ] && [ -r "$1" ] || return
  case $lacking in
    *"$nl$1$nl"*) ;;
    *) if head -c "$2" "$1" | LC_ALL=C grep -qF -e "$3"; then content "$1" "$2"; return; fi ;;
  esac
  asked lacks "$1" "$3"; done_ 0
}
# Finds a folder's small files that lack a word at one go, for the calls of holding() that follow.
sift() {
  lacking=$nl$(LC_ALL=C find "$1" -maxdepth 1 -type f -size -1024k ! -name "*$nl*" -exec grep -LF -e "$2" {} +)$nl
}
log() {
  asked log "$1" "$2"
  if [ -f "$1" ]; then cat "$1"; done_ $?; return; fi
  [ -e "$1" ] && text=$(dmesg -r) && { printf '%s\n' "$text" | LC_ALL=C grep -iE -e "$2" | head -n 2000; true; }
  done_ $?
}

# Runs a command for at most $1 seconds, and ends all that it started. Sets $result.
limited() {
  IFS=' ' read -r began _ </proc/uptime
  {
    complaints=$(
      exec 2>&1 8<&- 9<&-
      $setsid timeout -s KILL "$@" >&3 3>&- &
      wait $! 2>/dev/null
      code=$?
      kill -s KILL -- "-$!" 2>/dev/null || kill -9 "-$!" 2>/dev/null
      exit $code
    )
    code=$?
  } 3>&1
  IFS=' ' read -r ended _ </proc/uptime
  result="$code ${began:-0} ${ended:-0} $complaints"
}
run() { limit=$1; shift; asked run "$@"; limited "$limit" "$@"; done_ "$result"; }
make_folder() { asked make_folder "$1" "$2"; LC_ALL=C mkdir -m "$2" "$1" 2>&1 || [ -d "$1" ]; done_ $?; }
"""

FACTS = r"""
most=1048577
text() { for name; do node "$R$name"; content "$R$name" $most; done; }
nodes() { for name; do node "$R$name"; done; }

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
first_lines "$R$cpus/vulnerabilities/*"
for name in $auditctl; do
  node "$R$name"
  if [ -e "$R$name" ]; then run 5 "$R$name" -s; run 5 "$R$name" -l; break; fi
done
""".replace("$auditctl", " ".join(AUDITCTL))

TIME_AND_LOG = rf"""
first_lines "$R/proc/[0-9]*/comm"
nodes /run/chrony
if command -v chronyc >/dev/null; then run 5 chronyc -n -c tracking; fi
log "$R/dev/kmsg" {shlex.quote(OF_INTEREST)}
"""
