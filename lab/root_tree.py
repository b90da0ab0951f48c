"""The Debian root trees that guests are derived from. This is the only step that needs the network."""

from __future__ import annotations

import os
import re
import shlex
from functools import partial
from pathlib import Path
from typing import NamedTuple

from . import cache, programs, progress
from .errors import LabError

SUITE = "bookworm"
RECIPE = programs.SOURCES / "recipe"
_LEFT_OUT = ("/usr/share/doc/*", "/usr/share/info/*", "/usr/share/locale/*", "/usr/share/man/man[2-9]/*")
# Vendors' repositories use the same suite name. Cloud images point to a list of mirrors.
_DEBIAN_ADDRESS = re.compile(r"/debian(\.list)?/?$")
_BUILD_SECONDS = 3600


class Tree(NamedTuple):
    """`packages` and `last_hook` are files in the recipe."""

    name: str
    suite: str
    packages: str
    last_hook: str | None = None
    architecture: str = "amd64"

    @property
    def hooks(self) -> dict[str, str]:
        """By mmdebstrap's stage. A foreign tree is only unpacked, because none of its programs can run here."""
        if self.architecture != "amd64":
            return {}
        files = {"essential": "before-packages", "customize": self.last_hook}
        return {stage: (RECIPE / name).read_text() for stage, name in files.items() if name}


COMMON = Tree("root", SUITE, "packages.txt", "after-packages")
OLDEST = Tree("oldest", "bullseye", "trees/oldest.txt", "trees/after-packages")
NEWEST = Tree("newest", "sid", "trees/newest.txt", "trees/after-packages")
SERVER = Tree("server", SUITE, "trees/server.txt", "trees/server-after-packages")
OSTREE = Tree("ostree", "sid", "trees/ostree.txt", "trees/ostree-after-packages")
AMAZON = Tree("amazon", "sid", "trees/amazon.txt", "trees/amazon-after-packages")
HYPERVISOR = Tree("hypervisor", SUITE, "hypervisor/packages.txt", "trees/after-packages")
ARM64 = Tree("arm64", SUITE, "arm64/packages.txt", architecture="arm64")


def location(tree: Tree = COMMON) -> Path:
    texts = [(RECIPE / tree.packages).read_text(), *tree.hooks.values()]
    return cache.entry(f"{tree.name}.tar", [tree.suite, *_LEFT_OUT, *texts])


def archive(tree: Tree = COMMON) -> Path:
    return cache.ensure(location(tree), partial(_build, tree))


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


def _mirror_settings() -> list[str]:
    """The machine's apt knows whether its mirror is a snapshot, whose indexes are past their date."""
    return [
        f"--aptopt={line}" for line in programs.run("apt-config", "dump", "Acquire::Check-Valid-Until").splitlines()
    ]


def _build(tree: Tree, target: Path) -> None:
    lines = (RECIPE / tree.packages).read_text().splitlines()
    packages = [word for line in lines for word in line.partition("#")[0].split()]
    # As text, because without root the hooks run as a user who may not be able to read the clone.
    hooks = [f'--{stage}-hook=sh -c {shlex.quote(text)} hook "$1"' for stage, text in tree.hooks.items()]
    with progress.step(f"Installing Debian {tree.suite} into the {tree.name} tree"):
        programs.run(
            "mmdebstrap",
            f"--variant={'apt' if hooks else 'extract'}",
            f"--architectures={tree.architecture}",
            f"--include={','.join(packages)}",
            *(f"--dpkgopt=path-exclude={pattern}" for pattern in _LEFT_OUT),
            "--dpkgopt=force-unsafe-io",
            *_mirror_settings(),
            *hooks,
            tree.suite,
            target,
            mirror(),
            seconds=_BUILD_SECONDS,
        )
