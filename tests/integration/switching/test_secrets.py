"""Secrets planted all over a host reach no output, at any verbosity, and no result."""

import contextlib
import json
import re
import socket
import threading

from tests.support.fake_hosts import CMDLINE, MENU, said

# Each secret is `zq` and a word that says where it was planted.
SECRET = re.compile("zq(?:iscsi|flags|env|root|health|drain|undrain|grub|hash|settings|setter|token)")
ARGUMENTS = "rd.iscsi.password=zqiscsi rootflags=name=a,secret=zqflags systemd.setenv=API_KEY=zqenv rootpw=zqroot"
# Ansible itself prints every -e at -vvvv, so these are in the inventory.
COMMANDS = {
    "clocksource_health_command": "set -x; : zqhealth $(cat /token); [ ! -e /sick ] || { echo lag is 9 s; exit 1; }",
    "clocksource_drain_command": "set -vx; : zqdrain",
    "clocksource_undrain_command": "[ ! -e /stuck ] || zqundrain",
}


def plant(host):
    menu = "password root zqgrub\npassword_pbkdf2 admin grub.pbkdf2.sha512.1.zqhash\n" + MENU
    host.write("boot/grub/grub.cfg", menu.replace("quiet", f"quiet {ARGUMENTS}")).chmod(0o600)
    host.write("boot/grub/grubenv", "# GRUB Environment Block\ntoken=zqgrubenv\n".ljust(1024, "#"))
    host.write("etc/default/grub", f'GRUB_CMDLINE_LINUX_DEFAULT="quiet {ARGUMENTS}"\nLUKS_KEY=zqsettings\n')
    host.write(
        "etc/rc.local", "KEY=zqsetter; echo hpet > /sys/devices/system/clocksource/clocksource0/current_clocksource"
    )
    host.write("token", "zqtoken")
    host.boot(f"{CMDLINE} {ARGUMENTS}")


def listen_to_syslog(host):
    """Returns the list to which each line for the host's /dev/log is added, and the socket."""
    lines, server = [], socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
    (host.root / "dev").mkdir(exist_ok=True)
    with contextlib.chdir(host.root / "dev"):
        server.bind("log")

    def receive():
        while line := server.recv(65536):
            lines.append(line.decode())

    threading.Thread(target=receive, daemon=True).start()
    return lines, server


def test_no_secret_leaves_the_host(fleet):
    ledger, marks = fleet.folder / "ledger", []
    host = fleet.add("db1", clocksource_ledger_dir=str(ledger), **COMMANDS)
    plant(host)
    syslog, server = listen_to_syslog(host)

    def run(playbook, *arguments, pipelining=True, status=0, **variables):
        result = fleet.run(playbook, "-vvvv", "--diff", *arguments, ansible_pipelining=pipelining, **variables)
        kept = [path for folder in (fleet.folder / "results", ledger) for path in folder.rglob("*") if path.is_file()]
        marks.append(host.mark)
        texts = [result.stdout, json.dumps(marks), *syslog, *(path.read_text(errors="replace") for path in kept)]
        assert not SECRET.findall("\n".join(texts))
        assert result.returncode == status, result.stdout[-4000:]
        return said(result)

    with server:
        line = "/dev/vda1 ro quiet rd.iscsi.password=*** rootflags=*** systemd.setenv=*** rootpw=***"
        assert f"{line} clocksource=hpet" in run("tune", "--check", clocksource_name="hpet", pipelining=False)
        run("audit")

        sick = host.write("sick", "")
        assert "exit status 1 (lag is 9 s)" in run("tune", clocksource_name="hpet", status=2)
        sick.unlink()

        stuck = host.write("stuck", "")
        assert "exit status 127 (not found)" in run("tune", clocksource_name="hpet", clocksource_reboot=True, status=2)
        assert host.mark
        assert (host.root / "var/lib/fleetclock/boot.json").stat().st_mode & 0o777 == 0o600
        stuck.unlink()

        assert f"{line} clocksource=hpet" in run("revert", pipelining=False)
        assert f"{line} clocksource=xen" in run("bake", clocksource_name="xen", clocksource_allow_local=True)
        server.shutdown(socket.SHUT_RD)

    assert any("fleetclock: switch hpet" in entry for entry in syslog)
    holders = [name for name, content in host.files().items() if b"zq" in content and name.startswith("var/")]
    assert all((host.root / name).stat().st_mode & 0o077 == 0 for name in holders)
