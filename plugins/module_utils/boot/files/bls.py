"""Boot Loader Specification entries, one file each, which GRUB's blscfg and systemd-boot both read."""

from __future__ import annotations

import posixpath
import re
from typing import Mapping, NamedTuple

from ...kernel import cmdline
from .plan import Draft
from .sites import Site, looks_like_rescue, plain_site

_FIELD = re.compile(r"(?m)^\ufeff?[ \t]*([\w-]+)[ \t]+([^\r\n]*)")


class BlsEntry(NamedTuple):
    path: str
    text: str

    @property
    def identifier(self) -> str:
        """The file's name without its ending or boot counter."""
        return re.sub(r"(?i)(\+\d+(-\d+)?)?\.conf$", "", posixpath.basename(self.path))

    def values(self, key: str) -> list[str]:
        return [value.strip() for name, value in _FIELD.findall(self.text) if name == key]

    def value(self, key: str) -> str:
        return next(iter(self.values(key)), "")

    @property
    def boots_linux(self) -> bool:
        return bool(self.value("linux")) and "memtest" not in self.value("linux").lower()

    def sites(self, variables: Mapping[str, str] | None = None, first_only: bool = False) -> list[Site]:
        """Its `options` lines as one command line, if it has any. Only GRUB has `variables`."""
        spans = [match.span(2) for match in _FIELD.finditer(self.text) if match[1] == "options"]
        if variables is None:
            # systemd-boot takes off quotes that enclose a whole value, so ours must go inside them.
            spans = [self._inside_quotes(*span) for span in spans]
        lines = [plain_site("options", self.text, *span, variables) for span in spans[: 1 if first_only else None]]
        lines = [line for line in lines if line.words]
        if not lines:
            return []
        site = Site("options", [word for line in lines for word in line.words], lines[-1].end)
        return [site._replace(rescue=looks_like_rescue(f"{self.identifier} {self.value('title')}", site.cmdline))]

    def cmdline(self, variables: Mapping[str, str] | None = None, first_only: bool = False) -> str:
        return "".join(site.cmdline for site in self.sites(variables, first_only))

    def _inside_quotes(self, start: int, end: int) -> tuple[int, int]:
        quoted = re.fullmatch(r"""(["'])(.*)\1[ \t]*""", self.text[start:end])
        return (start + 1, start + quoted.end(2)) if quoted else (start, end)


def entries(draft: Draft, folder: str) -> list[BlsEntry]:
    return [BlsEntry(path, draft.read(path) or "") for path in draft.files_in(folder, ".conf")]


def of_this_system(draft: Draft, found: list[BlsEntry], variables: Mapping[str, str] | None = None) -> list[BlsEntry]:
    """Leaves out other systems that share the partition.

    A cloned image keeps entries named after its builder, so a foreign name is not enough: the root must differ too.
    """
    linux = [entry for entry in found if entry.boots_linux]
    tokens = [(draft.root.read(path) or "").strip() for path in ("/etc/machine-id", "/etc/kernel/entry-token")]
    roots = {entry.path: cmdline.value(entry.cmdline(variables), "root") for entry in linux}
    running = draft.root.running_value("root")
    ours = {
        roots[entry.path]
        for entry in linux
        if (running and roots[entry.path] == running)
        or any(token and (entry.identifier.startswith(token) or entry.value("machine-id") == token) for token in tokens)
    }
    return [entry for entry in linux if not ours or roots[entry.path] in ours]


def version_key(text: str) -> list[tuple[int, int, str]]:
    """Orders versions as the loaders do: numbers by size and above letters, separators below both."""
    ranks = {"~": -4, "-": -2, "^": -1, ".": 0}
    parts = re.findall(r"[0-9]+|[A-Za-z]+|[~^.-]", text)
    key = [(2, int(part), "") if part.isdigit() else (ranks.get(part, 1), 0, part) for part in parts]
    return [*key, (-3, 0, "")]
