"""The way forward that the TPM's refusal offers must not make the change that was refused."""

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.boot import editor, query
from ansible_collections.fleetclock.timers.plugins.module_utils.errors import FleetclockError

from tests.support import boot_roots as roots
from tests.support.boot_roots import build, revert, snapshot, tune


@pytest.mark.parametrize("setup", ["debian", "rhel-8-efi", "amazon-2023", "systemd-boot"])
@pytest.mark.parametrize(("name", "force"), [("tsc", False), ("xen", False), ("xen", True)])
def test_the_unit_leaves_our_earlier_argument_in_place_and_revert_takes_both(tmp_path, setup, name, force):
    root = build(tmp_path, {**roots.EDITABLE[setup], **roots.SEALED})
    original = snapshot(tmp_path, skip=())
    tune(root, force=True)
    lines = roots.normal_lines(tmp_path)

    plan = tune(root, name, "unit", force=force)
    assert all(path.startswith("/etc/systemd/") for path in plan.paths)
    assert (roots.normal_lines(tmp_path), plan.changes_cmdline) == (lines, False)
    assert "clocksource=tsc stays" in plan.notes[0]
    assert (editor.persisted(root), query.next_boot(root).unit_clocksource) == ((name, "unit"), name)
    assert not tune(root, name, "unit").changed

    assert editor.revert_obstacle(root, revert(root))
    assert snapshot(tmp_path, skip=()) == original


def test_going_back_from_the_unit_to_the_kept_argument_needs_no_force(tmp_path):
    root = build(tmp_path, {**roots.debian(), **roots.SEALED})
    tune(root, force=True)
    tuned = snapshot(tmp_path)
    tune(root, "xen", "unit")
    tune(root)
    assert snapshot(tmp_path) == tuned


def test_the_rule_is_refused_where_it_would_yield_to_the_kept_argument(tmp_path):
    root = build(tmp_path, {**roots.debian(), **roots.SEALED})
    tune(root, force=True)
    with pytest.raises(FleetclockError, match=r"rule of auto yields .* Name a source"):
        tune(root, "auto", "unit")
    assert tune(root, "auto", "unit", force=True).changes_cmdline
    assert query.next_boot(root).clocksource is None
