import os

import pytest
from ansible_collections.fleetclock.timers.plugins.plugin_utils.shell.machine import ShellMachine


@pytest.fixture
def give_away(monkeypatch):
    """Makes a path show another owner or group, which only root could really do."""
    owners, lstat, ask_shell = {}, os.lstat, ShellMachine.status

    def altered(path, **options):
        fields = list(status := lstat(path, **options))
        if str(path) not in owners:
            return status
        fields[4:6] = [new or old for new, old in zip(owners[str(path)], fields[4:6])]
        return os.stat_result(fields)

    def by_shell(machine, path):
        status = ask_shell(machine, path)
        owner, group = owners.get(path, (None, None))
        return status._replace(user_id=owner or status.user_id, group_id=group or status.group_id)

    monkeypatch.setattr(os, "lstat", altered)
    monkeypatch.setattr(ShellMachine, "status", by_shell)
    return lambda path, owner=54321, group=None: owners.update({str(path): (owner, group)})
