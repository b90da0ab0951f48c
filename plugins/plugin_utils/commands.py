"""Builds every command that fleetclock prints, from the one that the operator typed.

A printed command has no comment, so that a flag can be added to it. What may be secret is never kept: one option stands
in for it, with which Ansible fails before it reaches a host.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import shlex
import sys
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Iterator, Mapping, NamedTuple, NoReturn, Sequence, TypedDict

import yaml
from ansible.errors import AnsibleError
from ansible.module_utils.parsing.convert_bool import BOOLEANS_FALSE
from ansible.parsing.splitter import parse_kv

from .collection import ROOT
from .runs.files import write_atomically
from .runs.run_folder import RunFolder
from .runs.shapes import shaped
from .settings.specs import is_secret, role_of, specs_of

# Neither is a file, so Ansible stops at once.
_HIDDEN, _FROM_PLAYBOOK = "AS_BEFORE", "AS_IN_PLAYBOOK"
_ACCEPTED = "timer_results_acknowledgements"
_INSTALLED = "fleetclock.timers."
# Its paths are one controller's, and a name with a dot stays out of the bucket.
_FILE, _VERSION = ".invocation.json", 1
_FILE_OF_0_1 = ".way-in.json"
# Set for one command, each of these can choose another fleet.
_ENVIRONMENT = ("ANSIBLE_CONFIG", "ANSIBLE_INVENTORY", "AWS_PROFILE")

# Options and variables that a printed command leaves out, by the reason for it.
_ONLY_ONCE = (
    "--check",
    "--diff",
    "clocksource_write_off",
    "timer_results_run_id",
    "timer_results_resume",
    "timer_results_slice",
)
_OF_ONE_PLAYBOOK = ("--tags", "--skip-tags", "--start-at-task", "--step", "--force-handlers", "--verbose")
_NOT_FOR_REVERT = ("clocksource_state", "clocksource_max_hosts", "clocksource_window_minutes")
_NOT_FOR_TUNE = ("clocksource_compare", "clocksource_incumbent_type", "clocksource_disposable")
_NOT_FOR_RESULTS = ("--ask-pass", "--ask-become-pass", "timer_results_must_publish")
# One run's permission does not pass to another playbook. Its refusal does.
_PERMISSIONS = ("clocksource_reboot", "clocksource_force", "clocksource_allow_local")
# Of the other roles' variables, tune needs where the record goes, what is accepted, and what that is matched against.
_RESULTS_FOR_TUNE = re.compile(r"timer_results_(dir|acknowledgements|instance_type|instance_id|image)")

_SSH_OPTIONS = re.compile(r"(--|ansible_)(ssh|scp|sftp)[-_](\w+[-_])?args")
_HARMLESS_SSH = re.compile(r"(\s*(-[46ACq]|-[FJilp] ?[\w./@:,~-]+|-o ?(?!\w*(?i:command|env))\w+=[\w./@:,~%+-]+))*\s*")
_HARMLESS_NAME = re.compile(
    r"ansible_(ssh_)?(host|user|port|timeout|pipelining|private_key_file)"
    r"|ansible_(connection|python_interpreter|become|become_method|become_user)"
    r"|env|environment|stage|region|site|datacenter|target"
)
_SECRET_NAME = re.compile(r"pass|pw|pin|secret|token|key|auth|cred|otp|code", re.IGNORECASE)
_SWITCH_OR_COUNT = re.compile(r"true|false|yes|no|\d{1,3}", re.IGNORECASE)
_EMPTY_OR_REFERENCE = re.compile(r"(\{\{ *[A-Za-z_]\w* *\}\})?")


class PrintedCommand(NamedTuple):
    line: str
    # Empty, or what to print on a line of its own before the command.
    note: str

    def __str__(self) -> str:
        """The note and the command, for the end of a message."""
        return f"{self.note}\n{self.line}" if self.note else self.line


class _Option(TypedDict):
    """One option of ansible-playbook, or one variable of an -e."""

    # The option's long name, or the variable's.
    name: str
    # None where they may be secret.
    words: list[str] | None


class _Saved(TypedDict):
    version: int
    folder: str
    environment: dict[str, str]
    options: list[_Option]
    playbooks: list[str]
    our_tune: str | None
    list_file: str | None
    set_by_playbook: list[str]


class _SavedBy01(TypedDict):
    folder: str
    tune: str
    options: list[str]


@dataclass(frozen=True)
class Invocation:
    """An ansible-playbook command, without what may be secret."""

    # Where it was started.
    folder: str
    environment: dict[str, str]
    options: Sequence[_Option]
    # Empty if they are not known.
    playbooks: Sequence[str]
    # Our tune playbook, named as the command named ours. None if it ran a playbook of the user's own.
    our_tune: str | None
    # The file of hosts that stands for its --limit, where that cannot be repeated as it was typed.
    list_file: str | None = None
    # Settings that come with the user's playbook, and that none of ours would see.
    set_by_playbook: Sequence[str] = ()
    # Whether its commands may be read in another folder.
    names_folder: bool = False

    @classmethod
    def current(cls) -> Invocation:
        """The command that is running."""
        # `python -m ansible playbook` has one more word before the options.
        first = 2 if Path(sys.argv[0]).name == "__main__.py" else 1
        try:
            return cls.typed(sys.argv[first:])
        except ValueError:
            return cls._unknown()

    @classmethod
    def typed(cls, arguments: Sequence[str]) -> Invocation:
        """The command with these arguments, started here. Raises ValueError unless ansible-playbook takes them."""
        options, playbooks = _parse(arguments)
        environment = {name: os.environ[name] for name in _ENVIRONMENT if os.environ.get(name)}
        tunes = [_tune_beside(playbook) for playbook in playbooks]
        our_tune = tunes[0] if all(tunes) else None
        return cls(str(Path.cwd()), environment, options, playbooks, our_tune, _redirected_list(options))

    @classmethod
    def of_run(cls, folder: RunFolder, *, at_terminal: bool = False) -> Invocation:
        """The command that made a run. Its notes say where to paste, unless the operator's terminal is there."""
        for read in (cls._read, cls._read_from_0_1):
            try:
                found = read(folder)
            except (OSError, ValueError):
                continue
            return replace(found, names_folder=not at_terminal or found.folder != str(Path.cwd()))
        return replace(cls._unknown(), names_folder=not at_terminal)

    def with_playbook_settings(
        self, in_play: Mapping[str, object], in_inventory: Mapping[str, object], sources: Sequence[str]
    ) -> Invocation:
        """Notes which of tune's settings the user's own playbook gives, by one host's variables as they were written.

        `sources` are those of the inventory.
        """
        if self.our_tune:
            return self
        beside = _names_beside(self.playbooks[0], sources)
        names = []
        for name, spec in {**specs_of("clocksource"), _ACCEPTED: specs_of("timer_results")[_ACCEPTED]}.items():
            otherwise = in_inventory.get(name, spec.get("default"))
            value = in_play.get(name, otherwise)
            # To compare a vault's value with itself would open the vault.
            differs = value is not otherwise and value != otherwise
            if (differs or name in beside) and name not in (*_NOT_FOR_TUNE, *_ONLY_ONCE):
                names.append(name)
        return replace(self, set_by_playbook=names)

    def save(self, folder: RunFolder) -> None:
        fields = asdict(self)
        del fields["names_folder"]
        write_atomically(folder.path / _FILE, json.dumps({"version": _VERSION, **fields}))

    def again(self, limit: Path | None = None, variables: Mapping[str, object] | None = None) -> PrintedCommand:
        """The same command, for real. `limit` is a to-do list that replaces its --limit, and `variables` are added."""
        return self._print(self.options, self.playbooks or ["YOUR_PLAYBOOK"], limit, variables or {})

    def revert(self, limit: Path) -> PrintedCommand:
        """Takes the change back on the hosts of a to-do list, under the same safeguards."""
        options = _without(self.options, _NOT_FOR_REVERT)
        if self.our_tune:
            return self._print(_without(options, _OF_ONE_PLAYBOOK), [self._ours("revert")], limit, {})
        # The user's playbook may hold the safeguards.
        note = f"This also runs the other tasks of {' and '.join(self.playbooks)} on those hosts."
        return self._print(options, self.playbooks, limit, {"clocksource_state": "absent"}, note)

    def tune(self, limit: Path) -> PrintedCommand:
        """Gives the hosts of a to-do list their declared source, or else the advised one."""
        options = [option for option in _without(self.options, _OF_ONE_PLAYBOOK) if _bears_on_tune(option)]
        playbooks, note = " and ".join(self.playbooks), ""
        if self.set_by_playbook:
            options.append(_Option(name="--extra-vars", words=["-e", f"@{_FROM_PLAYBOOK}"]))
            note = (
                f"This cannot see {', '.join(self.set_by_playbook)}, set in or beside {playbooks}. "
                f"Replace -e @{_FROM_PLAYBOOK} with that, or drop it once the inventory has the same."
            )
        elif not self.our_tune:
            note = f"This runs fleetclock's own playbook, and nothing of {playbooks}."
        return self._print(options, [self._ours("tune")], limit, {}, note)

    def on_results(self, playbook: str, variables: Mapping[str, object]) -> PrintedCommand:
        """Runs report, publish or sync, which need the settings of timer_results and reach no host."""
        options = _without(self.options, (*_OF_ONE_PLAYBOOK, *_NOT_FOR_RESULTS))
        options = [option for option in options if _bears_on_results(option["name"])]
        return self._print(options, [self._ours(playbook)], None, variables)

    def _ours(self, name: str) -> str:
        if self.our_tune and self.our_tune.endswith(".yml"):
            return f"{self.our_tune.removesuffix('tune.yml')}{name}.yml"
        return _INSTALLED + name

    def _print(
        self,
        options: Sequence[_Option],
        playbooks: Sequence[str],
        limit: Path | None,
        variables: Mapping[str, object],
        note: str = "",
    ) -> PrintedCommand:
        options = _without(options, (*_ONLY_ONCE, *variables))
        list_file = str(limit.absolute()) if limit else self.list_file
        if list_file:
            options = _without(options, ["--limit"])
        words, hidden = [], [name for name, value in variables.items() if not _is_harmless(name, value)]
        for option in options:
            if option["words"] is None:
                hidden.append(option["name"])
            else:
                words += option["words"]
        if hidden:
            words += ["-e", f"@{_HIDDEN}"]
        words += playbooks
        for name, value in variables.items():
            if name not in hidden:
                words += ["-e", _assignment(name, value, is_literal=True)]

        settings = [
            f"{name}={shlex.quote(self.environment[name])}" for name in _ENVIRONMENT if name in self.environment
        ]
        parts = [*settings, "ansible-playbook", shlex.join(words)]
        if list_file:
            parts.append(_limit_to(list_file.removeprefix(f"{self.folder.rstrip('/')}/")))
        return PrintedCommand(" ".join(parts), " ".join(self._notes(hidden, note)))

    def _notes(self, hidden: Sequence[str], note: str) -> Iterator[str]:
        if self.names_folder:
            yield f"Run it in {self.folder}."
        if not self.playbooks:
            yield "The run's own command is not known in full: fill in any word in capitals, and add its safeguards."
        if hidden:
            names = ", ".join(dict.fromkeys(hidden))
            yield f"Replace -e @{_HIDDEN} with what you gave for {names}, which may be secret."
        if note:
            yield note

    @classmethod
    def _unknown(cls) -> Invocation:
        inventory = _Option(name="--inventory", words=["-i", "YOUR_INVENTORY"])
        return cls(str(Path.cwd()), {}, [inventory], [], f"{_INSTALLED}tune")

    @classmethod
    def _read(cls, folder: RunFolder) -> Invocation:
        saved = shaped(_Saved, json.loads((folder.path / _FILE).read_bytes()))
        if saved["version"] > _VERSION or not (saved["playbooks"] or saved["our_tune"]):
            raise ValueError("It is from a later release, or damaged.")
        command = saved["folder"], saved["environment"], saved["options"], saved["playbooks"], saved["our_tune"]
        return cls(*command, list_file=saved["list_file"], set_by_playbook=saved["set_by_playbook"])

    @classmethod
    def _read_from_0_1(cls, folder: RunFolder) -> Invocation:
        saved = shaped(_SavedBy01, json.loads((folder.path / _FILE_OF_0_1).read_bytes()))
        options, _playbooks = _parse([*saved["options"], saved["tune"]])
        return cls(saved["folder"], {}, options, [], saved["tune"])


def is_our_playbook(path: Path) -> bool:
    return path.is_file() and path.resolve().parent == (ROOT / "playbooks").resolve()


def _tune_beside(playbook: str) -> str | None:
    """Our tune playbook, named in the same way as this one. None if this one is not ours."""
    path = Path(playbook)
    if playbook.startswith(_INSTALLED) and not path.exists():
        return f"{_INSTALLED}tune"
    if not is_our_playbook(path):
        return None
    # A link to one of our playbooks has the user's files beside it, and Ansible reads the variables there.
    return None if path.is_symlink() else str(path.with_name("tune.yml"))


def _names_beside(playbook: str, sources: Sequence[str]) -> set[str]:
    """The first word of each line in the group_vars and host_vars that Ansible reads for this playbook alone."""
    if not os.path.isfile(playbook):
        return set()
    folder = Path(playbook).parent.resolve()
    for source in filter(os.path.exists, sources):
        inventory = Path(source).resolve()
        if folder == inventory or (folder == inventory.parent and not inventory.is_dir()):
            return set()
    names: set[str] = set()
    for path in (*folder.glob("group_vars/**/*"), *folder.glob("host_vars/**/*")):
        with suppress(OSError):
            names.update(re.findall(r"^[^#\w\n]*(\w+)", path.read_text(errors="replace"), re.MULTILINE))
    return names


def _without(options: Sequence[_Option], names: Sequence[str]) -> list[_Option]:
    return [option for option in options if option["name"] not in names]


def _bears_on_tune(option: _Option) -> bool:
    name = option["name"]
    if name in _PERMISSIONS:
        given = _variables_in(option["words"][-1]) if option["words"] else None
        return given is not None and str(given.get(name)).lower() in BOOLEANS_FALSE
    if role_of(name) == "clocksource":
        return name not in _NOT_FOR_TUNE
    return role_of(name) is None or bool(_RESULTS_FOR_TUNE.fullmatch(name))


def _bears_on_results(name: str) -> bool:
    is_for_hosts = name.startswith("ansible_") or _SSH_OPTIONS.fullmatch(name)
    return role_of(name) in (None, "timer_results") and not is_for_hosts


# Reading what was typed


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(message)


class _Collect(argparse.Action):
    def __call__(self, parser: object, namespace: argparse.Namespace, values: Any, flag: str | None = None) -> None:
        namespace.given.append((self.option_strings, values))


def _parse(arguments: Sequence[str]) -> tuple[list[_Option], list[str]]:
    """The options in their order, and the playbooks. Ansible's own parser says which options there are, so that they
    may be bundled or cut short as it allows."""
    from ansible.cli.playbook import PlaybookCLI

    ansible = PlaybookCLI(["ansible-playbook"])
    ansible.init_parser()
    parser = _Parser(add_help=False)
    parser.add_argument("playbooks", nargs="+")
    for action in ansible.parser._actions:
        if action.option_strings:
            parser.add_argument(*action.option_strings, nargs=action.nargs, action=_Collect)
    parsed = parser.parse_args(arguments, argparse.Namespace(given=[]))

    options: list[_Option] = []
    for flags, value in parsed.given:
        name = next(flag for flag in flags if flag.startswith("--"))
        if name == "--extra-vars":
            options += _extra_vars(value)
        else:
            flag = name if name == "--limit" else flags[0]
            options.append(_plain_option(name, flag, value))
    return options, [_unlike_an_option(playbook) for playbook in parsed.playbooks]


def _unlike_an_option(path: str) -> str:
    return f"./{path}" if path.startswith("-") else path


def _plain_option(name: str, flag: str, value: str | list[str]) -> _Option:
    if not isinstance(value, str):
        return _Option(name=name, words=[flag])
    if _SSH_OPTIONS.fullmatch(name) and not _HARMLESS_SSH.fullmatch(value):
        return _Option(name=name, words=None)
    if value.startswith("-"):
        return _Option(name=name, words=[f"{name}={value}"])
    return _Option(name=name, words=[flag, value])


def _redirected_list(options: Sequence[_Option]) -> str | None:
    """The file behind the --limit, if that is a descriptor which the next command would lack."""
    limits = [option["words"][-1] for option in options if option["name"] == "--limit" and option["words"]]
    if limits and re.fullmatch(r"@/dev/fd/\d+", limits[-1]) and os.path.isfile(limits[-1][1:]):
        return os.path.realpath(limits[-1][1:])
    return None


def _extra_vars(text: str) -> list[_Option]:
    """One option for each variable, so that each can be kept, hidden or dropped by itself."""
    if text.startswith("@") and text != f"@{_HIDDEN}":
        return [_Option(name="--extra-vars", words=["-e", text])]
    variables = _variables_in(text)
    if variables is None:
        return [_Option(name="--extra-vars", words=None)]
    options = []
    for name, value in variables.items():
        words = ["-e", _assignment(name, value)] if _is_harmless(name, value) else None
        options.append(_Option(name=name, words=words))
    return options


def _variables_in(text: str) -> dict[str, object] | None:
    """The variables of an -e. None if words are left over: a pair beside them may be a piece of a secret."""
    try:
        variables = _load(text) if text.startswith(("{", "[")) else parse_kv(text)
    except (yaml.YAMLError, ValueError, AnsibleError):
        return None
    if not isinstance(variables, dict) or "_raw_params" in variables:
        return None
    return variables if all(isinstance(name, str) and name.isidentifier() for name in variables) else None


def _load(text: str) -> object:
    """Parses JSON, or else YAML, as Ansible does: YAML reads some JSON in another way."""
    try:
        return json.loads(text)
    except ValueError:
        return yaml.safe_load(text)


def _is_harmless(name: str, value: object) -> bool:
    """Whether a value is known to be no secret."""
    text, role = str(value), role_of(name)
    if _EMPTY_OR_REFERENCE.fullmatch(text) or _HARMLESS_NAME.fullmatch(name):
        return True
    if _SSH_OPTIONS.fullmatch(name):
        return bool(_HARMLESS_SSH.fullmatch(text))
    if role and name in specs_of(role):
        if name.endswith(("_url", "_endpoint")):
            return not re.search(r"[@?#]", text)
        return not is_secret(name, specs_of(role)[name])
    return bool(_SWITCH_OR_COUNT.fullmatch(text)) and not _SECRET_NAME.search(name)


# Writing for the shell


def _assignment(name: str, value: object, *, is_literal: bool = False) -> str:
    """The value of an -e. Ansible would take braces for a template, unless `is_literal` tags them as text."""
    if isinstance(value, str) and re.fullmatch(r"[\w./@:,+-]+", value):
        return f"{name}={value}"
    text = json.dumps(value, default=str, ensure_ascii=False)
    if not text.isprintable():
        text = json.dumps(value, default=str)
    tag = "!unsafe " if is_literal and re.search(r"\{[{%#]", text) else ""
    return f'{{"{name}": {tag}{text}}}'


def _limit_to(path: str) -> str:
    """The --limit for a file of hosts. Ansible splits a limit at commas, or else at colons and spaces."""
    if "," in path:
        return f"3<{shlex.quote(path)} --limit @/dev/fd/3"
    comma = "," if re.search(r"[\s:\[\]]", path) else ""
    return shlex.join(["--limit", f"@{path}{comma}"])
