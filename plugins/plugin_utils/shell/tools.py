"""Installing the optional tools, where the operator allows it."""

from __future__ import annotations

from ...module_utils.errors import FleetclockError
from ...module_utils.system.machine import LOCAL, Machine

INSTALL_SECONDS = 600
_INSTALL = {
    "apt-get": ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "install", "-y", "--no-install-recommends"],
    "dnf": ["dnf", "install", "-y"],
    "yum": ["yum", "install", "-y"],
    "zypper": ["zypper", "--non-interactive", "install"],
    "apk": ["apk", "add"],
}
# Where a package is not named after its program. The RPM names are capabilities that every JDK provides.
_PACKAGES = {
    "java": {"apt-get": "default-jre-headless", "rpm": "java-headless", "apk": "openjdk17-jre-headless"},
    "javac": {"apt-get": "default-jdk-headless", "rpm": "java-devel", "apk": "openjdk17-jdk"},
}


class ToolMissing(FleetclockError):
    """An optional tool is not there, and cannot be installed."""


def find_tool(program: str, *, may_install: bool, machine: Machine = LOCAL) -> str:
    """The program's path. Raises ToolMissing with the reason if it is not there and cannot be installed."""
    if not machine.which(program) and may_install:
        _install(program, machine)
        machine.forget()
    found = machine.which(program)
    if not found:
        advice = "even after installing its package" if may_install else "install it, or set timer_bench_install_tools"
        raise ToolMissing(f"no {program} on PATH; {advice}")
    return found


def _install(program: str, machine: Machine) -> None:
    manager = next((name for name in _INSTALL if machine.which(name)), None)
    if not manager:
        raise ToolMissing(f"no {program} on PATH, and no known package manager to install it with")
    family = "rpm" if manager in ("dnf", "yum", "zypper") else manager
    package = _PACKAGES.get(program, {}).get(family, program)
    as_root = [] if machine.identity().user_id == 0 else ["sudo", "-n"]
    if as_root and not _succeeds([*as_root, "true"], machine):
        raise ToolMissing(f"no {program} on PATH, and installing {package} needs root or sudo without a password")
    if manager == "apt-get":
        # One dead repository fails the update, and need not stop the install.
        _succeeds([*as_root, "apt-get", "update"], machine)
    try:
        machine.run([*as_root, *_INSTALL[manager], package], seconds=INSTALL_SECONDS)
    except FleetclockError as error:
        raise ToolMissing(f"no {program} on PATH, and installing {package} failed: {error}") from error


def _succeeds(command: list[str], machine: Machine) -> bool:
    try:
        machine.run(command, seconds=120)
    except FleetclockError:
        return False
    return True
