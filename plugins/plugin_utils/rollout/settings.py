"""The settings of a rollout: each host's own, and the terms that hold for all."""

from __future__ import annotations

from typing import Callable, Iterable, Literal, NamedTuple

from ...module_utils.boot.unit import AUTO
from ...module_utils.errors import FleetclockError
from ...module_utils.records.host import HostFacts
from ...module_utils.switching.commands import Command
from ..live_run.inventory import inventory_facts
from ..settings.values import setting_of, settings_of

Goal = Literal["tune", "revert", "compare", "qualify"]
Variable = Callable[[str], object]


class Domain(NamedTuple):
    """Hosts that may be out of service together. Rack a and zone a are two domains."""

    variable: str
    value: str


class Settings(NamedTuple):
    """One host's."""

    goal: Goal
    name: str
    persist: str
    compare: list[str]
    reboot: bool
    force: bool
    allow_local: bool
    disposable: bool
    soak_seconds: int
    rollback_seconds: int
    health: Command | None
    drain: Command | None
    undrain: Command | None
    drain_on: Literal["host", "controller"]
    reboot_timeout_seconds: int
    batch_max: int
    hold_seconds: int
    domain: Domain | None
    acknowledgements: str
    inventory_facts: HostFacts


class Terms(NamedTuple):
    """What holds for all hosts of a run. Of a limit that hosts set differently, the strictest counts."""

    # The entry point's. In a tune, each host's clocksource_state may make its own a revert.
    goal: Goal
    check_mode: bool = False
    # How many hosts the play has, in all of its batches, and how many Ansible works on at a time.
    selected: int = 1
    forks: int = 1
    reboots: bool = False
    written_off: tuple[str, ...] = ()
    max_absent_percent: float = 100
    # 0 for no limit.
    max_hosts: int = 0
    window_minutes: float = 0

    @property
    def is_lasting(self) -> bool:
        return self.goal in ("tune", "revert")

    def binding(self, hosts: Iterable[tuple[str, Variable]]) -> Terms:
        """These terms, with the limits of those hosts added."""
        terms = self
        for host, variable in hosts:
            written_off = setting_of("clocksource_write_off", host, variable)
            may_be_absent = setting_of("timer_results_max_unreachable_percent", host, variable)
            reboots = self.is_lasting and setting_of("clocksource_reboot", host, variable)
            terms = terms._replace(
                reboots=terms.reboots or reboots or self.goal == "qualify",
                written_off=tuple(sorted({*terms.written_off, *written_off})),
                max_absent_percent=min(terms.max_absent_percent, may_be_absent),
                max_hosts=int(_stricter(terms.max_hosts, setting_of("clocksource_max_hosts", host, variable))),
                window_minutes=_stricter(
                    terms.window_minutes, setting_of("clocksource_window_minutes", host, variable)
                ),
            )
        return terms


def settings_for(goal: Goal, host: str, variable: Variable) -> Settings:
    given = settings_of("clocksource", host, variable)
    given["goal"] = "revert" if goal == "tune" and given["state"] == "absent" else goal
    given["name"] = given["name"] or AUTO
    given["disposable"] = given["disposable"] and goal == "qualify"
    given["domain"] = None if given["disposable"] else _domain(given["failure_domain"], variable)
    given["acknowledgements"] = setting_of("timer_results_acknowledgements", host, variable)
    given["inventory_facts"] = inventory_facts(variable)
    given["health"] = _command(given["health_command"], given["health_timeout_seconds"], given["health_attempts"])
    for name in ("drain", "undrain"):
        given[name] = _command(given[f"{name}_command"], given["reboot_timeout_seconds"], 1)
    drains = given["reboot"] and goal != "compare" and not given["disposable"]
    if drains and given["drain"] and not given["undrain"]:
        raise FleetclockError(
            "There is a clocksource_drain_command and no clocksource_undrain_command, so the host would stay drained. "
            "Set one. If the reboot itself puts the host back in service, set it to the command true."
        )
    return Settings(**{name: given[name] for name in Settings._fields})


def _stricter(one: float, other: float) -> float:
    return min(one, other) or max(one, other)


def _command(text: str, timeout: int, attempts: int) -> Command | None:
    return Command(text, timeout, attempts) if text.strip() else None


def _domain(name: str, variable: Variable) -> Domain | None:
    if not name:
        return None
    value = variable(name)
    if value in (None, ""):
        raise FleetclockError(
            f"clocksource_failure_domain names the variable {name!r}, which this host does not have. "
            "It takes the name of an inventory variable, such as rack; give every host that variable."
        )
    return Domain(name, str(value))
