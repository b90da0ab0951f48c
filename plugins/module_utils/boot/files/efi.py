"""The variables of the Boot Loader Interface."""

from __future__ import annotations

from .root import Root, encode

_EFI_VARIABLES = "/sys/firmware/efi/efivars"
_LOADER_VENDOR = "4a67b082-0a4c-41cf-b6c7-440b29bb8c4f"


def efi_variable_path(name: str) -> str:
    return f"{_EFI_VARIABLES}/{name}-{_LOADER_VENDOR}"


def efi_text(content: str | None) -> str:
    """efivarfs gives four bytes of attributes, then UTF-16."""
    return encode(content or "")[4:].decode("utf-16-le", "replace").rstrip("\0")


def efi_variable(root: Root, name: str) -> str:
    """One of the Boot Loader Interface's variables; empty on an image."""
    return efi_text(root.read(efi_variable_path(name))) if root.live else ""
