import os

import pytest


@pytest.fixture
def give_away(monkeypatch):
    """Makes a path show another owner or group, which only root could really do."""
    owners, lstat = {}, os.lstat

    def altered(path, **options):
        fields = list(status := lstat(path, **options))
        if str(path) not in owners:
            return status
        fields[4:6] = [new or old for new, old in zip(owners[str(path)], fields[4:6])]
        return os.stat_result(fields)

    monkeypatch.setattr(os, "lstat", altered)
    return lambda path, owner=54321, group=None: owners.update({str(path): (owner, group)})
