"""The folder through which the tasks of one ansible-playbook command share what they know.

Ansible runs each task in a new process. Its own channel, variables, would copy every value to every host.
"""

from __future__ import annotations

import fcntl
import hashlib
import json
import os
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Generic, Iterator, TypeVar, cast

from ansible import constants

from ...module_utils.system.atomic import replace_file
from ..collection import require_library

Value = TypeVar("Value")


class Slot(Generic[Value]):
    """One typed value, kept as JSON."""

    def __init__(self, path: Path, kind: type[Value]) -> None:
        self._path, self._kind = path, kind

    def get(self) -> Value | None:
        """None if nothing has been put there."""
        try:
            plain = json.loads(self._path.read_bytes())
        except FileNotFoundError:
            return None
        return cast(Value, require_library("msgspec").convert(plain, self._kind))

    def require(self) -> Value:
        value = self.get()
        if value is None:
            raise AssertionError(f"An earlier task has not written the {self._kind.__name__}.")
        return value

    def put(self, value: Value) -> None:
        replace_file(self._path, _as_json(value), draft=self._draft, sync=False)

    def agree(self, proposal: Value) -> Value:
        """Gives every worker that proposes a value the one that was proposed first."""
        self._draft.write_bytes(_as_json(proposal))
        with suppress(FileExistsError):
            os.link(self._draft, self._path)
        self._draft.unlink()
        return self.require()

    @property
    def _draft(self) -> Path:
        return self._path.with_suffix(f".{os.getpid()}")


class Scratch:
    def __init__(self, path: Path) -> None:
        self.path = path
        path.mkdir(exist_ok=True)

    @classmethod
    def of_command(cls) -> Scratch:
        """The top folder. Only its user can read it, and Ansible removes it when the command ends."""
        return cls(Path(constants.DEFAULT_LOCAL_TMP) / "fleetclock")

    def folder(self, name: str) -> Scratch:
        return Scratch(self.path / name)

    def slot(self, key: str, kind: type[Value]) -> Slot[Value]:
        """`key` may be any text, such as one with a host's name in it."""
        return Slot(self._file(key), kind)

    @contextmanager
    def alone(self, key: str) -> Iterator[None]:
        """Waits until no other worker is in a block with the same key."""
        with self._file(f"lock {key}").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def _file(self, key: str) -> Path:
        return self.path / hashlib.sha256(key.encode(errors="surrogateescape")).hexdigest()


def _as_json(value: object) -> bytes:
    # Unlike msgspec, the json module takes Ansible's subclasses of text and numbers. `vars` opens a dataclass.
    return json.dumps(value, default=vars).encode()
