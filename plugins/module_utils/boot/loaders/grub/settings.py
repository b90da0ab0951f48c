"""/etc/default/grub and its drop-ins, from which GRUB's generator makes future entries.

We add a line that extends a variable, after everything else. Nobody's quotes are edited.
"""

from __future__ import annotations

import posixpath
import re

from ....errors import FleetclockError
from ....kernel import cmdline
from ...files.plan import Draft
from ...files.shell_variables import UNKNOWN, Shell
from ...refusal import Refusal
from ..generator import MARK, sourced, with_last_line, without_line
from .script import as_kernel_gets

MAIN = "/etc/default/grub"
DROP_INS = "/etc/default/grub.d"

_ALL = "GRUB_CMDLINE_LINUX"
_NORMAL = "GRUB_CMDLINE_LINUX_DEFAULT"
# Under Xen these take the place of the two above, unless they are empty.
_XEN = {_ALL: "GRUB_CMDLINE_LINUX_XEN_REPLACE", _NORMAL: "GRUB_CMDLINE_LINUX_XEN_REPLACE_DEFAULT"}

_MARKED_LINE = re.compile(rf"(?m)^(.*){MARK}\r?$")
_OUR_ARGUMENT = re.compile(r"clocksource=([\w.-]+)")
_OUR_DROP_IN = re.compile(r"z+-fleetclock\.cfg")
# Tried in this order. The later ones are for a value that holds `--`, after which the kernel reads nothing.
_FORMS = ("$VAR ARG", "ARG $VAR", '${VAR%% --*} ARG${VAR#"${VAR%% --*}"}')


def files(draft: Draft) -> list[str]:
    """In the order in which the generator reads them."""
    drop_ins = draft.files_in(DROP_INS, ".cfg") if _reads_drop_ins(draft) else []
    return [MAIN, *(path for path in drop_ins if path.endswith(".cfg"))]


def future_cmdline(draft: Draft, xen: bool = False) -> str:
    return _cmdline(_evaluate(draft), xen)


def obstacle(draft: Draft) -> str | None:
    """Why the generator would stop in these settings, although `sh -n` accepts them. It runs under `sh -e`."""
    for path in files(draft):
        if re.search("^\ufeff|(?m:^\r$)", draft.read(path) or ""):
            return f"{path} has a byte order mark or Windows line ends, on which GRUB's generator fails."
    failures = _evaluate(draft).failures
    return f"GRUB's generator can fail, and with it a kernel update: {failures[0]}." if failures else None


def select(draft: Draft, name: str) -> None:
    _add_argument(draft, name)
    warning = obstacle(draft)
    if warning:
        draft.note(warning)


def _add_argument(draft: Draft, name: str) -> None:
    shell = _evaluate(draft)
    if all(_surely_selects(_cmdline(shell, xen), name) for xen in (False, True)):
        return
    take_back(draft)
    target = _last_file(draft)
    before = {xen: future_cmdline(draft, xen) for xen in (False, True)}
    for xen, line in before.items():
        if not _surely_selects(future_cmdline(draft, xen), name):
            _extend(draft, target, name, xen, line)


def indent(draft: Draft) -> None:
    """grubby overwrites every line of the main file that begins with GRUB_CMDLINE_LINUX, so ours begin with a space."""
    text = draft.read(MAIN)
    if text:
        draft.write(MAIN, _MARKED_LINE.sub(lambda line: " " * line[0].startswith(_ALL) + line[0], text))


def marked_names(draft: Draft) -> list[str]:
    lines = [line for path in files(draft) for line in _MARKED_LINE.findall(draft.read(path) or "")]
    return [name for line in lines for name in _OUR_ARGUMENT.findall(line)[-1:]]


def take_back(draft: Draft) -> None:
    for path in files(draft):
        text = original = draft.read(path) or ""
        for match in reversed(list(_MARKED_LINE.finditer(original))):
            text = _without_our_part(text, match)
        if text != original:
            draft.write(path, None if not text and _OUR_DROP_IN.fullmatch(posixpath.basename(path)) else text)


def _without_our_part(text: str, match: re.Match[str]) -> str:
    variable = match[1].partition("=")[0].lstrip(" ")
    for argument in reversed(list(_OUR_ARGUMENT.finditer(match[1]))):
        if match[0].rstrip("\r").lstrip(" ") in (_line(variable, form, argument[1]) for form in _FORMS):
            return without_line(text, match)
        # Someone has added to our line, so the rest of it is theirs now.
        kept = re.sub(" $", "", match[1][: argument.start()]) + match[1][argument.end() :]
        return text[: match.start()] + kept + text[match.end() :]
    return text[: match.start()] + match[1] + text[match.end() :]


def _line(variable: str, form: str, name: str) -> str:
    value = form.replace("VAR", variable).replace("ARG", cmdline.argument_for(name))
    if variable in _XEN.values():
        value = f"${{{variable}:+{value}}}"
    return f'{variable}="{value}"{MARK}'


def _extend(draft: Draft, target: str, name: str, xen: bool, before: str) -> None:
    shell = _evaluate(draft)
    text = draft.read(target) or ""
    expected = sorted([*cmdline.words(before), cmdline.argument_for(name)])
    for plain in (_NORMAL, _ALL):
        variable = _variable(shell, plain, xen)
        if variable in shell.readonly:
            raise FleetclockError(f"{shell.readonly[variable]} makes {variable} read-only. Remove that, and run again.")
        for form in _FORMS:
            draft.write(target, with_last_line(text, _line(variable, form, name)))
            after = future_cmdline(draft, xen)
            disturbs_plain_boot = xen and future_cmdline(draft) != _cmdline(shell, xen=False)
            if _surely_selects(after, name) and sorted(cmdline.words(after)) == expected and not disturbs_plain_boot:
                return
    others = [path for path in files(draft) if path == MAIN or path != target]
    raise Refusal(
        f"No line added to {target} would surely put {cmdline.argument_for(name)} in effect: {', '.join(others)} may "
        "override it, return early, leave a quote open, or hold a `--` or `;` that it cannot get past. "
        "Simplify those settings."
    )


def _evaluate(draft: Draft) -> Shell:
    return sourced(draft, files(draft))


def _cmdline(shell: Shell, xen: bool) -> str:
    return " ".join(shell.value(_variable(shell, plain, xen)) for plain in (_ALL, _NORMAL))


def _variable(shell: Shell, plain: str, xen: bool) -> str:
    return _XEN[plain] if xen and shell.value(_XEN[plain]) else plain


def _surely_selects(line: str, name: str) -> bool:
    if UNKNOWN in line and cmdline.END_OF_KERNEL_ARGUMENTS in cmdline.words(line.replace(UNKNOWN, " ")):
        return False
    if UNKNOWN in line.rpartition(cmdline.argument_for(name))[2]:
        return False
    return cmdline.selects(line, name) and cmdline.selects(as_kernel_gets(line) or "", name)


def _reads_drop_ins(draft: Draft) -> bool:
    for generator in ("/usr/sbin/grub-mkconfig", "/usr/sbin/grub2-mkconfig", "/usr/bin/grub-mkconfig"):
        script = draft.root.read(generator)
        if script:
            return "default/grub.d" in script
    release = draft.root.os_release()
    family = f"{release.get('ID', '')} {release.get('ID_LIKE', '')}".split()
    return "debian" in family or "ubuntu" in family or draft.root.exists("/etc/debian_version")


def _last_file(draft: Draft) -> str:
    if not _reads_drop_ins(draft):
        return MAIN
    # One more z than any other name has sorts last in every locale.
    names = [posixpath.basename(path).lower() for path in files(draft)[1:]]
    longest = max((len(name) - len(name.lstrip("z")) for name in names), default=0)
    return f"{DROP_INS}/{'z' * max(2, longest + 1)}-fleetclock.cfg"
