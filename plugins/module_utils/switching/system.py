"""A running host, as the steps of a change see it."""

from __future__ import annotations

from functools import cached_property
from pathlib import Path

from ..advice.boot_rule import source_at_boot
from ..advice.situation import Situation, situation_of
from ..boot import editor, query, trial, unit
from ..boot.files.root import Root
from ..facts.host import gather_host_facts
from ..kernel import cmdline
from ..kernel.sysfs import Choice, Sysfs
from ..records.host import HostFacts
from ..system.tree import Tree
from . import undo_record
from .answers import PersistedChoice
from .deadman import DeadMan
from .undo_record import UndoRecord


class System:
    """`root` is `/` except in tests."""

    def __init__(self, root: Path = Path("/")) -> None:
        self.root = root
        self.sysfs = Sysfs(root)
        self.deadman = DeadMan(root)
        self.boot = Root(root, live=True)
        self.boot_id = Tree(root).boot_id()
        self.cmdline = Tree(root).text("/proc/cmdline")

    @cached_property
    def facts(self) -> HostFacts:
        return gather_host_facts(self.root)

    @property
    def situation(self) -> Situation:
        return situation_of({"host": self.facts})

    def choice(self) -> Choice:
        """The kernel does not show its override, so whether there is one is inferred."""
        current = self.sysfs.current()
        record, persisted = self.undo_record(), editor.persisted(self.boot)
        if record and record.boot_id == self.boot_id:
            ours = record.chosen == current != record.original.name
        else:
            ours = persisted is not None and persisted.name == current
        outranked = self.sysfs.offered()[:1] != [current]
        return Choice(current, pinned=ours or outranked or cmdline.clocksource(self.cmdline) == current)

    def undo_record(self) -> UndoRecord | None:
        """None if there is nothing to undo: a reboot has already undone a change that was not persisted."""
        record = undo_record.read(self.root)
        if record is None or record.boot_id == self.boot_id:
            return record
        return record if editor.persisted(self.boot) or trial.booted_trial(self.boot) else None

    def next_boot_source(self) -> str | None:
        next_boot = query.next_boot(self.boot)
        if next_boot.unit_clocksource == unit.AUTO:
            return source_at_boot(self.situation, next_boot.clocksource)
        return next_boot.unit_clocksource or next_boot.clocksource

    def persisted_choice(self) -> PersistedChoice | None:
        """What our edits of the boot files choose."""
        ours = editor.persisted(self.boot)
        return ours and PersistedChoice(name=ours.name, method=ours.method, argument=editor.own_argument(self.boot))
