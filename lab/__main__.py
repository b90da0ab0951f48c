"""Starts, stops and resets the lab's guests."""

from __future__ import annotations

import argparse
import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from . import baking, inventory, programs, ssh
from .errors import LabError
from .guest import NO_OWNER, Guest
from .kinds import KINDS
from .machine import has_kvm

_DEFAULT_GUEST = "grub"
_DEFAULT_FOLDER = programs.SOURCES.parent / ".cache" / "lab"
_DEFAULT_LIFETIME = 8 * 3600

Command = Callable[[argparse.Namespace, "list[Guest]"], None]


def build(_options: argparse.Namespace, guests: list[Guest]) -> None:
    """Build the images that are not in the cache, and print their paths"""
    for guest in guests:
        print(guest.build())


def bake(options: argparse.Namespace, guests: list[Guest]) -> None:
    """Bake a clocksource into a copy of a guest's image, with Packer"""
    baking.bake(guests[0].build(), options.clocksource, options.output)


def up(options: argparse.Namespace, guests: list[Guest]) -> None:
    """Start guests, and wait until they answer"""
    for guest in guests:
        if not guest.running:
            if not guest.disk.exists():
                guest.build()
            accelerated = has_kvm() and not guest.kind.always_emulated
            print(f"Starting {guest.name} {'with KVM' if accelerated else 'under emulation'}.", flush=True)
            began = time.monotonic()
            guest.start(image=options.image, owner=options.owner, lifetime=options.lifetime)
            print(f"It answered after {time.monotonic() - began:.0f} s.")
        _write_inventory(options.folder)
    status(options, guests)


def down(options: argparse.Namespace, guests: list[Guest]) -> None:
    """Stop guests, and keep their disks"""
    for guest in guests:
        # A guest that has hung must stop too.
        with suppress(LabError):
            guest.run("sync", timeout=20)
        guest.stop()
    _write_inventory(options.folder)


def reset(options: argparse.Namespace, guests: list[Guest]) -> None:
    """Stop guests, and drop every change made to them"""
    for guest in guests:
        guest.reset()
    _write_inventory(options.folder)


def power_cycle(_options: argparse.Namespace, guests: list[Guest]) -> None:
    """Cut a guest's power, and start it again"""
    guests[0].power_cycle()


def status(_options: argparse.Namespace, guests: list[Guest]) -> None:
    """Show which guests run"""
    for guest in guests:
        stopped = "stopped" if guest.disk.exists() else "not created"
        print(f"{guest.name}: {f'running, SSH on {ssh.ADDRESS}:{guest.port}' if guest.running else stopped}")


def log_in(options: argparse.Namespace, guests: list[Guest]) -> None:
    """Log in to a guest as root, or run a command there"""
    command = [*guests[0].ssh_command(), *options.command]
    os.execv(command[0], command)


def console(_options: argparse.Namespace, guests: list[Guest]) -> None:
    """Print a guest's serial console"""
    print(guests[0].console(), end="")


def print_inventory(_options: argparse.Namespace, guests: list[Guest]) -> None:
    """Print the running guests, as an inventory script does"""
    running = [guest for guest in guests if guest.running]
    if not running:
        raise LabError("No guest is running. Start one with `make lab`.")
    print(inventory.script_inventory(running))


def _write_inventory(folder: Path) -> None:
    if folder.is_dir():
        guests = [Guest(name, folder) for name in KINDS]
        inventory.write_inventory(folder / "inventory.yml", {guest.name: guest for guest in guests if guest.running})


def _whole_number(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 2**31:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 to {2**31 - 1}")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m lab", description=__doc__)
    folder = os.environ.get("FLEETCLOCK_LAB_DIR") or _DEFAULT_FOLDER
    parser.add_argument("--folder", type=Path, default=folder, help="where the guests' disks are kept")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(name: str, function: Command, default: list[str] | None = None) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=function.__doc__, description=function.__doc__)
        described = ", ".join(KINDS) + (f" (default: {' '.join(default)})" if default else "")
        command.add_argument("guests", nargs="*" if default else 1, default=default, metavar="GUEST", help=described)
        command.set_defaults(function=function)
        return command

    starting = add("up", up, [_DEFAULT_GUEST])
    starting.add_argument("--owner", type=_whole_number, default=NO_OWNER, metavar="PID", help="stop when it ends")
    starting.add_argument(
        "--lifetime", type=_whole_number, default=_DEFAULT_LIFETIME, metavar="SECONDS", help="default: %(default)s"
    )
    starting.add_argument("--image", type=Path, metavar="FILE", help="a raw or qcow2 disk to boot in place of its own")
    add("down", down, list(KINDS))
    add("reset", reset, list(KINDS))
    add("status", status, list(KINDS))
    add("ssh", log_in).add_argument("command", nargs=argparse.REMAINDER)
    add("console", console)
    add("power-cycle", power_cycle)
    add("build", build, [_DEFAULT_GUEST])
    baker = add("bake", bake)
    baker.add_argument("clocksource", help="a name, or auto")
    baker.add_argument("output", type=Path, help="the folder for image.qcow2 and manifest.json")
    add("inventory", print_inventory, list(KINDS))
    return parser


def main(arguments: list[str]) -> int:
    options = _parser().parse_args(arguments)
    try:
        options.function(options, [Guest(name, options.folder) for name in options.guests])
    except (LabError, OSError) as error:
        print(error, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
