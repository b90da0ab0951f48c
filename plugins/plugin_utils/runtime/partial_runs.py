"""Refusing the options of ansible-playbook that run only some of our tasks. Each task relies on those before it."""

from __future__ import annotations

from pathlib import Path

from ansible import constants, context

from ...module_utils.errors import FleetclockError
from ..commands import is_our_playbook

# Our tasks have no tags, so only these select or skip them.
_EVERY_TASK = {"all", "untagged"}


def skipping_option() -> str | None:
    """The option, if any, with which a run can enter a role in the middle."""
    if context.CLIARGS.get("step"):
        return "--step"
    return "--start-at-task" if context.CLIARGS.get("start_at_task") else None


def require_whole_playbook() -> None:
    """Applies where the command names one of our playbooks. In a user's own, these options are for the user's tasks."""
    named = context.CLIARGS.get("args") or ()
    if not any(name.startswith("fleetclock.timers.") or is_our_playbook(Path(name)) for name in named):
        return
    if option := skipping_option():
        raise FleetclockError(
            f"{option} would skip checks that the later tasks rely on. Run without it: the playbook is safe to run "
            "again from its start, and --check shows what it would do. No host was touched."
        )
    tags = set(context.CLIARGS.get("tags") or ["all"])
    if tags.isdisjoint(_EVERY_TASK):
        raise FleetclockError(
            "fleetclock's playbooks have no tags, so --tags would run nothing. Leave it out, or add --tags all if "
            "it comes from Ansible's configuration. Choose hosts with --limit. No host was touched."
        )
    skipped = set(context.CLIARGS.get("skip_tags") or ())
    # Tags that ansible.cfg always skips are meant for other playbooks.
    if skipped & _EVERY_TASK or skipped - set(constants.TAGS_SKIP):
        raise FleetclockError(
            "fleetclock's playbooks have no tags, so --skip-tags would skip all or nothing. Leave it out, and choose "
            "what is done with the variables. No host was touched."
        )


def require_no_stepping() -> None:
    if context.CLIARGS.get("step"):
        raise FleetclockError(
            "With --step, a check could be skipped and the change still made. Run without it; --check shows what "
            "would change. No host was touched."
        )
