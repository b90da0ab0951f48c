"""An image has no kernel to say which names are real."""

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.errors import FleetclockError
from ansible_collections.fleetclock.timers.plugins.module_utils.images import NAMES, plan_bake, require_real
from hypothesis import given
from hypothesis import strategies as st

from tests.support.boot_roots import build, debian


@pytest.mark.parametrize("force", [False, True])
@pytest.mark.parametrize(("name", "real"), [("TSC", "tsc"), ("kvm_clock", "kvm-clock"), ("Auto", "auto")])
def test_bake_refuses_another_spelling_even_when_forced(tmp_path, name, real, force):
    with pytest.raises(FleetclockError, match=f"Set clocksource_name to {real}\\."):
        plan_bake(build(tmp_path, debian()), name=name, method="cmdline", force=force, tool_version="1")


@given(st.sampled_from(NAMES), st.randoms(use_true_random=False))
def test_a_name_passes_only_as_the_kernel_spells_it(real, random):
    name = "".join(random.choice(["-", "_", ""] if at in "-_" else [at, at.swapcase()]) for at in real)
    require_real(real, force=False)
    if name != real:
        with pytest.raises(FleetclockError, match=f"to {real}\\."):
            require_real(name, force=True)


def test_a_near_miss_names_the_real_one_and_can_be_forced():
    with pytest.raises(FleetclockError, match=r"Did you mean kvm-clock\?.*clocksource_force"):
        require_real("kvm-clok", force=False)
    require_real("kvm-clok", force=True)
