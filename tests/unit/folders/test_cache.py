"""The controller's cache gives out only what this user built."""

import os

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.errors import FleetclockError
from ansible_collections.fleetclock.timers.plugins.plugin_utils.build.cache import BuildCache, seal

OTHER = 54321


class Builder:
    def __init__(self, folder):
        self.cache, self.builds = BuildCache(str(folder)), 0

    def get(self):
        return self.cache.get("program", inputs=[], recipe=["x"], make=self._make)

    def _make(self, output):
        self.builds += 1
        output.write_bytes(b"built")


def test_a_sound_program_is_built_once_whatever_the_umask(tmp_path):
    builder, umask = Builder(tmp_path / "new/cache"), os.umask(0)
    try:
        assert builder.get() == builder.get()
    finally:
        os.umask(umask)
    assert builder.builds == 1
    assert not any(path.stat().st_mode & 0o022 for path in tmp_path.rglob("*"))


@pytest.mark.parametrize(
    "spoil",
    [
        lambda program: program.write_bytes(b""),
        lambda program: program.write_bytes(b"bui1t"),
        lambda program: [path.unlink() for path in program.parent.iterdir() if path != program],
        lambda program: program.chmod(0o666),
    ],
    ids=["empty", "one-byte", "no-digest", "writable-by-all"],
)
def test_a_program_that_is_damaged_or_open_to_others_is_built_again(tmp_path, spoil):
    builder = Builder(tmp_path)
    spoil(builder.get())
    assert builder.get().read_bytes() == builder.get().read_bytes() == b"built"
    assert builder.builds == 2


def test_a_program_of_another_user_is_replaced_even_with_a_matching_digest(tmp_path, give_away):
    builder = Builder(tmp_path)
    planted = builder.get()
    planted.write_bytes(b"theirs")
    seal(planted)
    give_away(planted)
    assert builder.get().read_bytes() == b"built"


@pytest.mark.parametrize("level", [0, 1, 2])
def test_a_folder_of_another_user_is_refused_at_any_level(tmp_path, give_away, level):
    builder = Builder(tmp_path / "shared/cache")
    theirs = builder.get().parents[level]
    give_away(theirs)
    with pytest.raises(FleetclockError, match=f"{theirs} belongs to user {OTHER}.*timer_bench_cache_dir"):
        builder.get()
