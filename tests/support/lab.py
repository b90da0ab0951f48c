"""Lab guests for tests."""

import subprocess
from contextlib import contextmanager

import testinfra

from lab.guest import Guest

CLOCKSOURCE = "/sys/devices/system/clocksource/clocksource0"


@contextmanager
def running(name, folder, machine=None, image=None):
    """A booted guest on a fresh disk, which is dropped afterwards. Its console stays in the folder."""
    guest = Guest(name, folder)
    guest.reset()
    try:
        if machine or image:
            guest.start(machine, image)
        else:
            guest.start_fresh()
        yield guest
    finally:
        guest.stop()
        guest.disk.unlink(missing_ok=True)


def testinfra_host(guest):
    return testinfra.get_host(f"ssh://{guest.name}", ssh_config=str(guest.ssh_config), timeout=60)


# Its name would make pytest collect it from the modules that import it.
testinfra_host.__test__ = False


def send(guest, path, target):
    with open(path, "rb") as file:
        subprocess.run([*guest.ssh_command(), f"cat >{target}; chmod +x {target}"], stdin=file, check=True, timeout=120)


def send_package(guest, name, scratch):
    """Unpacks one of Debian's into /opt/NAME. A guest has no network."""
    subprocess.run(["apt-get", "download", "-qq", name], cwd=scratch, check=True, timeout=120)
    send(guest, next(scratch.glob(f"{name}_*.deb")), f"/run/{name}.deb")
    guest.run(f"dpkg-deb -x /run/{name}.deb /opt/{name}")


def current_source(guest):
    return guest.run(f"cat {CLOCKSOURCE}/current_clocksource").stdout.strip()


def offered_sources(guest):
    return set(guest.run(f"cat {CLOCKSOURCE}/available_clocksource").stdout.split())
