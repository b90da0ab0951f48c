"""The Debian root tree that every guest is derived from. This is the only step that needs the network."""

from __future__ import annotations

import os
import re
import shlex
import sys
from pathlib import Path

from . import cache, programs
from .errors import LabError

SUITE = "bookworm"
RECIPE = programs.SOURCES / "recipe"
_PACKAGES = RECIPE / "packages.txt"
_HOOKS = {"essential": RECIPE / "before-packages", "customize": RECIPE / "after-packages"}
_LEFT_OUT = ("/usr/share/doc/*", "/usr/share/info/*", "/usr/share/locale/*", "/usr/share/man/man[2-9]/*")
# Vendors' repositories use the same suite name. Cloud images point to a list of mirrors.
_DEBIAN_ADDRESS = re.compile(r"/debian(\.list)?/?$")
_BUILD_SECONDS = 3600


def location() -> Path:
    texts = [path.read_text() for path in (_PACKAGES, *_HOOKS.values())]
    return cache.entry("root.tar", [SUITE, *_LEFT_OUT, *texts])


def archive() -> Path:
    return cache.ensure(location(), _build)


def mirror() -> str:
    chosen = os.environ.get("FLEETCLOCK_LAB_MIRROR")
    if chosen:
        return chosen
    # Without release information, apt answers from the sources alone, even before its first update.
    query = ("indextargets", "--no-release-info", "--format", "$(REPO_URI)", f"Release: {SUITE}", "Component: main")
    for address in programs.run("apt-get", *query).splitlines():
        if _DEBIAN_ADDRESS.search(address):
            return address
    raise LabError(f"The apt sources name no Debian {SUITE} mirror. Set FLEETCLOCK_LAB_MIRROR to the address of one.")


def _build(target: Path) -> None:
    print("Installing Debian for the guests. This takes a few minutes, once.", file=sys.stderr)
    packages = [word for line in _PACKAGES.read_text().splitlines() for word in line.partition("#")[0].split()]
    # As text, because without root the hooks run as a user who may not be able to read the clone.
    hooks = [f'--{stage}-hook=sh -c {shlex.quote(path.read_text())} hook "$1"' for stage, path in _HOOKS.items()]
    programs.run(
        "mmdebstrap",
        "--variant=apt",
        "--architectures=amd64",
        f"--include={','.join(packages)}",
        *(f"--dpkgopt=path-exclude={pattern}" for pattern in _LEFT_OUT),
        "--dpkgopt=force-unsafe-io",
        *hooks,
        SUITE,
        target,
        mirror(),
        seconds=_BUILD_SECONDS,
    )
