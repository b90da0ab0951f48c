"""What fleetclock has changed, written down before it changes it."""

from __future__ import annotations

import hashlib
import json
from dataclasses import asdict, dataclass, field, replace

from ...errors import FleetclockError
from .root import MAX_FILE_BYTES, Root, encode

PATH = "/var/lib/fleetclock/boot.json"
VERSION = 1


@dataclass
class Record:
    """One boot file, as it would be without our argument."""

    created: bool
    # The backup. Absent where we made the file, where it needed no edit, and in baked images.
    original: str | None
    # Digests of contents that nobody else has touched, so that the backup may replace them.
    untouched: list[str]
    # The owner's own clocksource arguments, for each command line in the file.
    theirs: dict[str, list[str]]


@dataclass
class Journal:
    # Both are None during a revert, and where all that is left of us is a stand-in for /etc/kernel/cmdline.
    name: str | None = None
    method: str | None = None
    complete: bool = False
    # Names that the files may carry from us: two while one replaces the other.
    names: list[str] = field(default_factory=list)
    files: dict[str, Record] = field(default_factory=dict)
    created_folders: list[str] = field(default_factory=list)
    # Whether /etc/kernel/cmdline was older than /etc/default/grub when the run began.
    template_was_stale: bool = False

    def without_backups(self) -> Journal:
        return replace(self, files={path: replace(record, original=None) for path, record in self.files.items()})

    def text(self) -> str:
        return json.dumps({"version": VERSION, **asdict(self)}, indent=1, sort_keys=True) + "\n"


def digest(text: str | None) -> str:
    return "absent" if text is None else hashlib.sha256(encode(text)).hexdigest()


def load(root: Root) -> Journal | None:
    text = root.read(PATH, limit=16 * MAX_FILE_BYTES)
    if text is None:
        return None
    try:
        fields = json.loads(text)
        version = fields.pop("version")
        if version != VERSION:
            raise FleetclockError(
                f"{PATH} has format {version!r}, and this fleetclock reads {VERSION}. Use the release that wrote it."
            )
        fields["files"] = {path: Record(**record) for path, record in fields["files"].items()}
        return Journal(**fields)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise FleetclockError(
            f"{PATH} is damaged ({error}). Restore it, or move it away and check the boot entries after the next run."
        ) from error
