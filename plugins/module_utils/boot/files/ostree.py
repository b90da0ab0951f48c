"""The kernel arguments of ostree's default deployment, read like a file and written by ostree's own command.

ostree writes its entries anew under other names each time, so the arguments go by one name that is no real path.
"""

from __future__ import annotations

import re

from ...errors import FleetclockError
from ...kernel.cmdline import written_words
from ...system.process import ProgramFailed, ProgramStopped, run_program
from ...system.program_output import masked_failure
from .root import Root

ARGUMENTS = "/(ostree's kernel arguments)"
PROGRAM = "/usr/bin/ostree"
ENTRIES = "/boot/loader/entries"
STAGED = "/run/ostree/staged-deployment"

# The link to a deployment, which holds the system's name. It changes whenever the entries are written.
LINK = re.compile(r"/ostree/boot\.\d/([^/\s]+)/\w+/\d+")
_ANY_LINK = "DEPLOYMENT-LINK"
_SECONDS = 900


def deployments(root: Root) -> list[str]:
    """The command line of each, the default's first."""
    found = []
    for name in (name for name in root.names(ENTRIES) if name.startswith("ostree-") and name.endswith(".conf")):
        fields = dict(re.findall(r"(?m)^(version|options)[ \t]+(.*)", root.read(f"{ENTRIES}/{name}") or ""))
        version = fields.get("version", "").strip()
        found.append((int(version[:9]) if version.isdecimal() else 0, fields.get("options", "")))
    return [line for _version, line in sorted(found, reverse=True)]


def arguments(root: Root) -> str | None:
    return next((LINK.sub(_ANY_LINK, " ".join(written_words(line))) + "\n" for line in deployments(root)), None)


def require_nothing_staged(root: Root) -> None:
    if root.exists(STAGED):
        raise FleetclockError(
            f"{STAGED} shows that an update is staged, with kernel arguments of its own. Reboot into it, and run again."
        )


def set_arguments(root: Root, text: str) -> None:
    """ostree writes a whole new set of entries, and then swaps one link."""
    link = LINK.search("".join(deployments(root)[:1]))
    words = written_words(text.replace(_ANY_LINK, link[0] if link else ""))
    command = [root.outside(PROGRAM), "admin", "instutil", "set-kargs", f"--sysroot={root.path}"]
    advice = "Check `ostree admin status`, then run tune to finish the edit or revert to undo it."
    try:
        run_program([*command, *(f"--append={word}" for word in words)], seconds=_SECONDS, env={"LC_ALL": "C.UTF-8"})
    except (ProgramFailed, ProgramStopped) as error:
        raise FleetclockError(f"{masked_failure(error, text)}. {advice}") from error
    if written_words(arguments(root) or "") != written_words(text):
        raise FleetclockError(f"ostree wrote other arguments into {ENTRIES} than it was given. {advice}")
