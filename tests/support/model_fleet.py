"""A fleet in one process: the real planner and the real host steps on fake roots, with faults at any step.

Only what lies outside fleetclock is modelled: the kernel, the boot loader, the network and the operator's commands.
"""

import errno
import functools
import json
import os
import re
import sys
import time
import uuid
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple
from unittest import mock

from ansible_collections.fleetclock.timers.plugins.module_utils.boot import unit
from ansible_collections.fleetclock.timers.plugins.module_utils.errors import FleetclockError
from ansible_collections.fleetclock.timers.plugins.module_utils.kernel import ntp
from ansible_collections.fleetclock.timers.plugins.module_utils.kernel.sysfs import Sysfs
from ansible_collections.fleetclock.timers.plugins.module_utils.switching import dispatch, identity, pending, soak
from ansible_collections.fleetclock.timers.plugins.module_utils.switching.commands import Command
from ansible_collections.fleetclock.timers.plugins.module_utils.switching.deadman import DeadMan
from ansible_collections.fleetclock.timers.plugins.module_utils.switching.system import System
from ansible_collections.fleetclock.timers.plugins.plugin_utils.rollout import stages, telling
from ansible_collections.fleetclock.timers.plugins.plugin_utils.rollout.lease import Lease
from ansible_collections.fleetclock.timers.plugins.plugin_utils.rollout.ledger import Fleet, Ledger, host_digest
from ansible_collections.fleetclock.timers.plugins.plugin_utils.rollout.rate import Reading
from ansible_collections.fleetclock.timers.plugins.plugin_utils.rollout.settings import Terms, settings_for
from ansible_collections.fleetclock.timers.plugins.plugin_utils.rollout.standing import Board, Rollout
from ansible_collections.fleetclock.timers.plugins.plugin_utils.rollout.timing import Cost
from ansible_collections.fleetclock.timers.plugins.plugin_utils.rollout.visit import Vanished
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runtime.scratch import Scratch

from tests.support.fake_hosts import FakeHost

WRITE_FAULTS = ("power cut", "full disk")
FAULTS = (
    "kill before",
    "kill after",
    "vanish before",
    "vanish after",
    *WRITE_FAULTS,
    "full ledger",
    "stuck sysfs",
    "failing command",
    "falls ill",
)
# What a turn takes on the model's clock.
TURN_SECONDS = 60
COMMANDS = {f"clocksource_{name}_command": name for name in ("health", "drain", "undrain")}


class Fault(NamedTuple):
    kind: str
    # Which of the host's steps in the run it strikes, by number or by name, and which of that step's writes.
    step: int | str
    write: int = 0


class Killed(BaseException):
    """The controller, or with a power cut the host's step, ends here and now."""


class Ending(NamedTuple):
    """Of one run. `records` is empty if it was killed."""

    passed: bool
    records: dict
    turns: list
    stop: object = None
    # Those that the play fails, and those that the run offers to write off.
    failed: tuple = ()
    abandoned: tuple = ()


class ModelHost(FakeHost):
    """Speaks the rollout's Host protocol. `flaw` is how it takes to a new source."""

    def setup(self, fleet, name, variables, flaw):
        self.fleet, self.name, self.variables, self.flaw = fleet, name, variables, flaw
        self.address, self.step_cost = f"{name}:22", Cost(0, 0)
        self.write("etc/machine-id", uuid.uuid4().hex)
        self.add_systemd()
        self.found, self.first_source = self.files(), self.source
        self.drained = self.down = False
        self.clock = 0
        self.mend()
        return self

    def mend(self):
        """What an operator can do without fleetclock."""
        self.ill = self.cut_off = self.stuck = self.command_fails = False
        if self.down:
            self.down = False
            self.boot()

    def boot(self, cmdline=None):
        super().boot(cmdline)
        self.source = self._unit_source or self.source

    def let_time_pass(self):
        file = pending.PendingFile(self.root)
        with suppress(FleetclockError), mock.patch.object(pending, "_say"):
            if waiting := file.read():
                self.fleet.working = self
                pending.keep_waiting(file, waiting.token, stopping=True)

    @property
    def healthy(self):
        allergic = self.flaw == "allergic" and self.source != self.first_source
        ill_boot = self.flaw == "ill after boot" and self.source != self.first_source and self._booted_with_argument
        return not (self.ill or self.down or allergic or ill_boot)

    @property
    def _booted_with_argument(self):
        return "clocksource=" in self.read("proc/cmdline")

    @property
    def next_source(self):
        """What the default entry and the unit choose, if anything."""
        usual_entry = re.search(r"\tlinux .*", self.read("boot/grub/grub.cfg"))[0]
        return self._unit_source or usual_entry.partition("clocksource=")[2] or None

    @property
    def _unit_source(self):
        enabled = any(path.is_symlink() for path in self.root.glob("etc/systemd/system/*.wants/*"))
        chosen = re.search(r"CLOCKSOURCE=(\S+)", self.read(unit.PATH[1:])) if enabled else None
        return chosen and chosen[1]

    def run_command(self, text):
        if text == "health":
            return None if self.healthy else "exit status 1"
        fails, self.command_fails = self.command_fails, False
        if text == "drain":
            self.fleet.leaves_service(self)
            self.drained = True
        elif not fails:
            assert self.healthy or self.ill, f"{self.name} was undrained, though our change had made it ill"
            self.drained = False
        return "exit status 1" if fails else None

    def run_on_controller(self, command, what):
        self.fleet.working = self
        command.require(what)

    def step(self, step, **arguments):
        with self._reached(step):
            self.fleet.note(step, self)
            options = {name: value for name, value in json.loads(json.dumps(arguments)).items() if value is not None}
            if step == "soak":
                options["seconds"] = 0
            try:
                outcome = dispatch.take_step(System(self.root), step, options, check_mode=self.fleet.check_mode)
            except OSError as error:
                raise FleetclockError(str(error)) from error
            except Killed:
                self.fleet.doomed_write = None
                self.boot()
                raise Vanished("The host is unreachable.") from None
            return json.loads(json.dumps(outcome))

    def reboot(self, seconds):
        with self._reached("reboot"):
            self.fleet.doomed_write = None
            self.fleet.leaves_service(self)
            self.fleet.note("reboot", self)
            self.boot()
            self.down = self.flaw == "hangs at boot" and self._booted_with_argument

    def measure(self, _source):
        with self._reached("measure"):
            if self.flaw == "allergic" and self.source != self.first_source:
                raise FleetclockError("java did not finish.")

    def read_clock(self):
        self.clock += 10
        return Reading(self.clock, self.clock, self.clock)

    def end_switch(self, token):
        found = self.source
        self.let_time_pass()
        return found

    def wait(self, seconds, doing, unless=bool):
        if doing == "holding":
            if unless():
                return False
            # A hold is spent on the controller, which does not notice that the host has gone.
            with suppress(Vanished), self._reached("hold"):
                self.fleet.held_for = max(self.fleet.held_for, seconds)
        return True

    def login_uid(self):
        if self.cut_off or self.down:
            raise Vanished("The host is unreachable.")

    def pulse(self, token, every_seconds):
        return nullcontext()

    def check_counter(self):
        return {"verdict": "sound", "summary": ""}

    def is_controller(self, boot_id):
        return None

    def warn(self, text):
        self.fleet.warnings.append(text)

    @contextmanager
    def _reached(self, step):
        fleet = self.fleet
        fleet.working, fleet.steps[self.name] = self, fleet.steps.get(self.name, -1) + 1
        struck = [one for one in fleet.faults.get(self.name, []) if one.step in (step, fleet.steps[self.name])]
        kinds = {one.kind for one in struck}
        self.ill |= "falls ill" in kinds and step.startswith("preflight")
        self.stuck |= "stuck sysfs" in kinds
        self.command_fails |= "failing command" in kinds
        fleet.ledger_full |= "full ledger" in kinds
        fleet.struck += [(self.name, step, one.kind) for one in struck if one.kind not in WRITE_FAULTS]
        self._strike(kinds, "before")
        fleet.doomed_write = next((one for one in struck if one.kind in WRITE_FAULTS), None)
        try:
            yield
        finally:
            fleet.doomed_write = None
        self._strike(kinds, "after")

    def _strike(self, kinds, when):
        if f"kill {when}" in kinds:
            raise Killed
        self.cut_off |= f"vanish {when}" in kinds
        if self.cut_off or self.down:
            raise Vanished("The host is unreachable.")


class ModelFleet:
    current = None

    def __init__(self, folder, ledger=None):
        self.folder, self.hosts, self.runs = Path(folder), {}, 0
        self.ledger_folder = ledger or self.folder / "ledger"
        self.doomed_write = self.working = None
        self.ledger_full = False
        self.struck = []
        self.now = 0

    def add(self, name, flaw=None, offered="tsc kvm-clock hpet", **variables):
        host = self.hosts[name] = ModelHost.create(self.folder / name, offered)
        return host.setup(self, name, {**COMMANDS, "clocksource_health_attempts": 1, **variables}, flaw)

    def run(self, goal, limit=None, faults=None, check_mode=False, stop_at=None, serial=None, **variables):
        """Does what the role's tasks do. The operator asks to stop during the turn `stop_at`."""
        ModelFleet.current = self
        self.runs += 1
        self.goal, self.faults, self.check_mode, self.stop_at = goal, faults or {}, check_mode, stop_at
        self.steps, self.log, self.warnings, self.held_for, self.ledger_full = {}, [], [], 0, False
        self.selected = [host for name, host in self.hosts.items() if limit is None or name in limit]
        self.variables = {host.name: {**host.variables, **variables} for host in self.selected}
        self.absent = [host for host in self.selected if host.cut_off or host.down]
        self.board, self.turns, self.began = Board(Scratch(self.folder / f"board-{self.runs}")), [], self.now
        terms = Terms(goal, check_mode, len(self.selected), forks=25)
        self.terms = terms.binding((name, own.get) for name, own in self.variables.items())
        rollout = Rollout(uuid.uuid4().hex, self.terms, str(self.ledger_folder), self.known(), self.now)
        rollout.stop_request = str(self.folder / f"stop-{self.runs}")
        self.board.rollout.put(rollout)
        lease, size = Lease(self.ledger_folder, rollout.id), serial or len(self.selected)
        lease.take()
        try:
            for first in range(0, len(self.selected), size):
                standings = self._run_batch(self.selected[first : first + size], self.selected[first + size :])
        except Killed:
            return Ending(False, {}, self.turns)
        finally:
            self.turn, self.ledger_full = None, False
            lease.release()
        rollout = self.board.rollout.require()
        records = {standing.member.name: standing.record() for standing in standings}
        failed = tuple(standing.member.name for standing in standings if standing.fails)
        return Ending(
            not failed, records, self.turns, rollout.stop, failed, tuple(telling.abandoned(rollout, standings))
        )

    def _run_batch(self, hosts, later):
        board, names = self.board, [host.name for host in hosts]
        rollout = board.rollout.require()
        rollout.later_hosts = [host.name for host in later]
        board.rollout.put(rollout)
        _together(hosts, lambda host: stages.survey(board, host, self._settings(host)))
        self.warnings += stages.gather(board, names, [], cpus=2)
        while turns := stages.plan(board).turns:
            if self.check_mode:
                self.turns += turns
                break
            for self.turn in turns:
                _together(
                    hosts, lambda host: stages.take_turn(board, host, self._settings(host), self.turn.number, self)
                )
                self.now += TURN_SECONDS * (self.turn in self.turns)
        return stages.conclude(board, names)

    def _settings(self, host):
        return functools.partial(settings_for, self.goal, host.name, self.variables[host.name].get)

    turn = None

    def turn_begins(self, turn):
        self.turns.append(turn)
        if turn.number == self.stop_at:
            Path(self.board.rollout.require().stop_request).touch()

    def record(self, standing):
        pass

    def note(self, step, host):
        self.log.append((self.turn, step, host, self.held_for))

    @property
    def may_be_absent(self):
        return 100 * len(self.absent) <= self.terms.max_absent_percent * len(self.selected)

    def leaves_service(self, host):
        """The promises that must hold at the very moment of a drain or a reboot."""
        if host.variables.get("clocksource_disposable") and self.goal == "qualify":
            return
        if not host.drained:
            out = [one for one in self.hosts.values() if one.drained or one.down or one is host]
            out += [] if self.may_be_absent else [one for one in self.absent if one.name not in self.terms.written_off]
            if self.goal != "revert":
                out += [one for one in self.selected if one.ill and one not in self.absent]
            domains = {one.variables.get("rack") or one.name for one in out}
            assert len(domains) == 1, f"two failure domains are out of service: {[one.name for one in out]}"
        entries = [entry for entry in self.ledger.entries() if entry.who.machine == identity.machine_id(host.root)]
        assert [entry.mark.drained for entry in entries] == [True], "the ledger does not know of a drain"
        assert host.mark["drained"], "the host does not know of its drain"

    @property
    def ledger(self):
        return Ledger(self.ledger_folder, "a test", self.known())

    def known(self):
        return Fleet([host_digest(host.name, host.address) for host in self.hosts.values()], {}, ["inventory"])

    def before_write(self, path):
        if self.ledger_full and path.startswith(str(self.ledger_folder)):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), path)
        fault = self.doomed_write
        if fault is None or not path.startswith(f"{self.working.root}/"):
            return
        if fault.write > 0:
            self.doomed_write = fault._replace(write=fault.write - 1)
            return
        self.struck.append((self.working.name, path, fault.kind))
        raise Killed if fault.kind == "power cut" else OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), path)


def _together(hosts, work):
    """Hosts of one task run side by side, so each gets as far as its own fault before a kill ends them all."""
    killed = False
    for host in hosts:
        try:
            work(host)
        except Killed:
            killed = True
    if killed:
        raise Killed


def _write_to_kernel(sysfs, name):
    host = ModelFleet.current.working
    if host.stuck:
        raise FleetclockError(f"Cannot write {sysfs.current_path}: Read-only file system.")
    with open(sysfs.current_path, "r+") as stream:
        stream.write(f"{name or sysfs.offered()[0]}\n")
        stream.truncate()


@functools.cache
def _watch_writes():
    def hook(event, arguments):
        if ModelFleet.current and (
            event in ("os.rename", "os.remove") or (event == "open" and arguments[2] & os.O_CREAT)
        ):
            ModelFleet.current.before_write(str(arguments[0]))

    sys.addaudithook(hook)


@contextmanager
def model_fleet(folder):
    _watch_writes()
    fleet = ModelFleet(folder)
    stand_ins = [
        (ModelFleet, "current", fleet),
        (Sysfs, "_write", _write_to_kernel),
        (Command, "_attempt", lambda command: ModelFleet.current.working.run_command(command.text)),
        (DeadMan, "_start_timer", lambda self, token: None),
        (soak, "check_all_cpus", lambda: None),
        (ntp, "offset_seconds", lambda: None),
        (soak, "_PAUSE_SECONDS", 0),
        (stages, "time", SimpleNamespace(time=time.time, monotonic=lambda: ModelFleet.current.now)),
        (os, "fsync", lambda descriptor: None),
    ]
    with ExitStack() as stack:
        for owner, name, value in stand_ins:
            stack.enter_context(mock.patch.object(owner, name, value))
        yield fleet
