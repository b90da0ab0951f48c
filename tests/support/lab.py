"""Lab guests for tests."""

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


def current_source(guest):
    return guest.run(f"cat {CLOCKSOURCE}/current_clocksource").stdout.strip()


def offered_sources(guest):
    return set(guest.run(f"cat {CLOCKSOURCE}/available_clocksource").stdout.split())
