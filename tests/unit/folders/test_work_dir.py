"""The work folder is one that no other user can alter."""

import fcntl
import os
from contextlib import contextmanager

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.errors import FleetclockError
from ansible_collections.fleetclock.timers.plugins.plugin_utils.bench.work_dir import FUNCTIONS

from tests.support.workbench import work_dir

OTHER = 54321


def folder(path, mode=0o755):
    path.mkdir(parents=True)
    path.chmod(mode)
    return path


@pytest.mark.parametrize("below", ["", "work"])
@pytest.mark.parametrize(
    ("state", "cause"),
    [
        ({"owner": OTHER}, f"belongs to user {OTHER}"),
        ({"owner": OTHER, "mode": 0o1777}, f"belongs to user {OTHER}"),
        ({"mode": 0o777}, "can be written by other users"),
        ({"mode": 0o775, "group": OTHER}, "can be written by other users"),
    ],
)
def test_a_folder_that_another_user_could_swap_is_refused_and_left_empty(tmp_path, give_away, state, cause, below):
    theirs = folder(tmp_path / "theirs", state.get("mode", 0o755))
    give_away(theirs, state.get("owner"), state.get("group"))
    with pytest.raises(FleetclockError, match=f"{theirs} {cause}.*timer_bench_work_dir"):
        work_dir(theirs / below)
    assert list(theirs.iterdir()) == []


@pytest.mark.parametrize("state", [{}, {"mode": 0o1777}, {"mode": 0o775}])
def test_a_sticky_folder_and_ones_own_group_are_safe(tmp_path, state):
    work = work_dir(folder(tmp_path / "shared", **state))
    assert work.programs.stat().st_mode & 0o7777 == 0o700


@pytest.mark.parametrize("given", ["shared/link", "real"])
def test_a_symlink_counts_with_its_owner_and_its_target(tmp_path, give_away, given):
    link = folder(tmp_path / "shared", 0o1777) / "link"
    link.symlink_to("../real")
    real = folder(tmp_path / "real")
    work_dir(link)
    assert (real / f"programs-{os.geteuid()}").is_dir()
    give_away(tmp_path / given)
    with pytest.raises(FleetclockError, match=f"{tmp_path / given} belongs to"):
        work_dir(link)


def test_a_loop_of_symlinks_is_named(tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(FleetclockError, match="symbolic links"):
        work_dir(tmp_path / "loop")


@contextmanager
def held(path):
    descriptor = os.open(path, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)


def prepared(path, mode):
    return work_dir(folder(path, mode))


@pytest.mark.parametrize("mode", [0o755, 0o1777])
def test_a_user_who_only_reads_the_folder_cannot_hold_up_a_benchmark(tmp_path, mode):
    work = prepared(tmp_path / "work", mode)
    with held(work.path):
        assert work.locked("identity")["identity",].succeeded
    with held(work.programs), pytest.raises(FleetclockError, match="Another benchmark"):
        work.locked("identity")


def test_users_who_share_a_folder_take_turns(tmp_path):
    work = prepared(tmp_path / "work", 0o1777)
    # The first to come holds the lock before it can know of a second.
    assert work.locked(f"asked second; flock -n {work.path} true; done_ $?")["second",].status == "1"
    folder(work.path / f"programs-{OTHER}")
    with held(work.path), pytest.raises(FleetclockError, match="Another benchmark"):
        work.locked("identity")


def test_without_flock_a_link_keeps_two_runs_apart_and_lapses_with_its_holder(tmp_path):
    work, no_flock = prepared(tmp_path / "work", 0o700), "command() { false; }"
    second = f"{no_flock}; try_lock {work.programs}"

    answers = work.machine.exchange(
        f"{FUNCTIONS}\n({second}; asked during; ({second}); done_ $?)\nasked after; ({second}); done_ $?"
    )

    assert (answers["during",].status, answers["after",].status) == ("1", "0")
