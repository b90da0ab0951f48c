"""Finds disks that unlock through the TPM, whose policy may cover the command line and the boot files."""

from __future__ import annotations

import base64
import json
import re

from ..errors import FleetclockError
from ..kernel import cmdline
from . import unit
from .files.root import Root
from .refusal import Refusal

WARNING = "A disk unlocks through the TPM, and the command line changes. Have its passphrase at the next boot."

_SIGNS = {
    "/etc/crypttab": r"tpm2?[-_]",
    "/etc/crypttab.initramfs": r"tpm2?[-_]",
    "/etc/kernel/cmdline": r"luks\.options=\S*tpm2-",
    "/etc/default/grub": r"luks\.options=\S*tpm2-|GRUB_TPM2_SEALED_KEY=[\"']?[\w/]",
}
_LUKS2_MAGIC = b"LUKS\xba\xbe\0\2"
_LUKS2_JSON_START = 4096
_LUKS2_MAX_HEADER = 4 * 1024 * 1024


def refuse_if_sealed(root: Root) -> None:
    sign = evidence(root)
    if sign:
        raise Refusal(
            f"{sign} shows that a disk unlocks through the TPM, and a new command line can lock it out.",
            force_if="the TPM's policy covers neither the command line nor the boot files",
        )


def unit_beside_argument(sign: str, kept: list[str], name: str) -> str:
    """The note for a unit that is added while our earlier argument has to stay."""
    argument = " or ".join(map(cmdline.argument_for, kept)) or "A trial's argument"
    cause = f"{argument} stays on the command line, since {sign} shows that a disk unlocks through the TPM."
    if name == unit.AUTO:
        raise FleetclockError(
            f"{cause} The rule of auto yields to that argument, and would do nothing. Name a source; or, if the "
            "TPM's policy covers neither the command line nor the boot files, set clocksource_force."
        )
    effect = "" if kept == [name] else f" Each boot starts on that source, until the unit selects {name}."
    return f"{cause}{effect} The revert playbook takes it out."


def evidence(root: Root) -> str | None:
    for path, pattern in _SIGNS.items():
        if re.search(rf"(?m)^[^#\n]*({pattern})", root.read(path) or ""):
            return path
    if re.search(r"luks\.options=\S*tpm2-", root.running_cmdline()):
        return "/proc/cmdline"
    headers = {device: _luks2_tokens(root, device) for device in _encrypted_devices(root)}
    for device, tokens in headers.items():
        if tokens and "tpm2" in tokens:
            return f"The LUKS header of {device}"
    # Clevis leaves no word in crypttab, so without a header to read, its presence has to count.
    encrypted = headers or re.search(r"(?m)^[ \t]*[^#\s]", root.read("/etc/crypttab") or "")
    unread = not headers or None in headers.values()
    if encrypted and unread and root.exists("/usr/bin/clevis-decrypt-tpm2"):
        return "/usr/bin/clevis-decrypt-tpm2, beside an encrypted disk,"
    return None


def _encrypted_devices(root: Root) -> list[str]:
    mapped = [f"/sys/block/{name}" for name in root.names("/sys/block") if name.startswith("dm-")] if root.live else []
    luks = [folder for folder in mapped if (root.read(f"{folder}/dm/uuid") or "").startswith("CRYPT-LUKS")]
    return [f"/dev/{name}" for folder in luks for name in root.names(f"{folder}/slaves")]


def _luks2_tokens(root: Root, device: str) -> str | None:
    """The types of a header's tokens, with Clevis's pins; None if it is not a readable LUKS2 header."""
    try:
        with open(root.outside(device), "rb") as disk:
            binary = disk.read(_LUKS2_JSON_START)
            size = int.from_bytes(binary[8:16], "big")
            if not binary.startswith(_LUKS2_MAGIC) or not _LUKS2_JSON_START < size <= _LUKS2_MAX_HEADER:
                return None
            tokens = json.loads(disk.read(size - _LUKS2_JSON_START).partition(b"\0")[0])["tokens"].values()
        return " ".join(
            f"{token['type']} {_clevis_pins(token.get('jwe', {}).get('protected', ''))}" for token in tokens
        )
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return None


def _clevis_pins(protected: str) -> str:
    if not protected:
        return ""
    clevis = json.loads(base64.urlsafe_b64decode(protected + "=="))["clevis"]
    shares = clevis.get("sss", {}).get("jwe", [])
    return " ".join([clevis["pin"], *(_clevis_pins(share.partition(".")[0]) for share in shares)])
