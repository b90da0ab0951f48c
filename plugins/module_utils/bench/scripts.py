"""The shell's side of a benchmark: storing a program, and running one under the work folder's lock."""

from __future__ import annotations

# Any reader can lock the work folder itself, so that lock is waited for only where users share the folder.
FUNCTIONS = r"""
is_shared() { for other in "${1%/*}"/programs-*; do [ "$other" = "$1" ] || return 0; done; return 1; }
# Some builds of BusyBox have no flock. A link then names the holder by its id and start, and lapses when that ends.
process() { IFS=' ' read -r id _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ start _ <"/proc/$1/stat"; }
try_lock() {
  if command -v flock >/dev/null; then flock -n 8 && { flock -n 9 || ! is_shared "$1"; }; return; fi
  holder=$(readlink "$1/.lock")
  if [ -n "$holder" ] && process "${holder%-*}" && [ "$id-$start" = "$holder" ]; then return 1; fi
  [ -z "$holder" ] || rm -f "$1/.lock"
  # On a full disk there can be no link, and the programs that are there still run.
  process self && { ln -s "$id-$start" "$1/.lock" || [ ! -L "$1/.lock" ]; }
}
# Waits $2 seconds. A connection plugin may send a script again, and the copy that came first gets $3 seconds more.
lock() {
  if ! { [ -r "$1" ] && [ -r "${1%/*}/" ]; }; then asked refused; done_ gone; return 1; fi
  exec 8<"$1" 9<"${1%/*}/"
  tries=$(($2 * 5)) more_tries=$(($3 * 5)) running=$1/.running scratch=''
  until try_lock "$1"; do
    if [ $more_tries -gt 0 ] && [ "$(readlink "$running")" = "$T" ]; then tries=$((tries + more_tries)) more_tries=0; fi
    [ $((tries -= 1)) -ge 0 ] || { asked refused; done_ held; return 1; }
    sleep 0.2
  done
  # A program outlives a session that is closed, so the lock must too.
  trap '' HUP
  trap 'rm -rf "$running" ${scratch:+"$scratch"}' EXIT
  trap 'exit 1' INT TERM PIPE
  ln -sfn "$T" "$running"
  return 0
}
digests() {
  asked digests "$1"
  (cd "$1" && for program in *; do if [ -f "$program" ] && [ -x "$program" ]; then sha256sum "$program"; fi; done)
  done_ 0
}
store() {
  asked store "$2"
  (
    umask 077; export LC_ALL=C
    rm -f "$1/.partial"
    # Unlike base64, cat says why it cannot write.
    printf %s "$3" | base64 -d 2>/dev/null | cat >"$1/.partial" &&
      chmod 700 "$1/.partial" && mv -f "$1/.partial" "$1/$2" && exit
    rm -f "$1/.partial"; exit 1
  ) 2>&1
  done_ $?
}
readings() {
  asked "$1"
  read -r line <"$R/proc/stat" && printf %s "$line"; printf '\0'
  read -r line <"$R/sys/devices/system/clocksource/clocksource0/current_clocksource" && printf %s "$line"; printf '\0'
  done_ 0
}
# In a scratch folder if $2 names a file for the program to leave there, or is a dot. lock()'s trap removes it.
launch() {
  programs=$1 wanted=$2; shift 2
  if [ -n "$wanted" ]; then
    if ! made=$(LC_ALL=C mktemp -d "$programs/tmp.XXXXXX" 2>&1); then
      asked refused; printf %s "$made"; done_ write; return
    fi
    scratch=$made
    cd "$scratch" || return
  fi
  # These would give the benchmark the agents and the heap of the host's own service.
  unset JAVA_TOOL_OPTIONS _JAVA_OPTIONS JDK_JAVA_OPTIONS
  readings before
  asked launch; limited "$@"; done_ "$result"
  readings after
  asked times; times; done_ 0
  if [ -f "$wanted" ]; then asked left; cat "$wanted"; done_ 0; fi
}
"""

# Each step to a work folder that is in use, with its owner, and what it holds.
AHEAD = r"""
work_folder() {
  case $1 in \~/*) set -- ~/"${1#??}" ;; esac
  walk "$1/programs-$uid" || return
  digests "$1/programs-$uid"
  while [ -n "$real" ]; do status "$real"; real=${real%/*}; done
}
text /proc/self/mountinfo
home ''; variable JAVA_HOME; variable XDG_RUNTIME_DIR; which_ java; status /
for java in "${JAVA_HOME:+$JAVA_HOME/bin/java}" "$(PATH=$own_path; command -v java)"; do
  if [ -n "$java" ]; then node "$java"; real_path "$java"; fi
done
"""
