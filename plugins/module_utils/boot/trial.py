"""One boot on a copy of the default entry. A power cycle brings back the old command line."""

from __future__ import annotations

from ..errors import FleetclockError
from ..kernel import cmdline
from . import detect, stand_in, tpm
from .editor import without_trial
from .files import writer
from .files.plan import Draft, Effect, Plan
from .files.root import Root
from .loaders.base import TRIAL_KEY

_IMAGE = "a mounted image is not running"


def one_shot_obstacle(root: Root) -> str | None:
    if not root.live:
        return _IMAGE
    try:
        return detect.booting_loader(Draft(root)).one_shot_obstacle()
    except FleetclockError as error:
        return str(error).rstrip(".")


def plan_arm(root: Root, name: str, force: bool = False) -> Plan:
    """`force` overrides the TPM check. It cannot make a boot one-shot."""
    cmdline.validate_name(name)
    obstacle = one_shot_obstacle(root)
    if obstacle:
        raise FleetclockError(
            f"A one-shot trial boot is not possible: {obstacle}. Leave clocksource_reboot off, "
            "or set clocksource_force to reboot without that safety."
        )
    if not force:
        tpm.refuse_if_sealed(root)
    draft = without_trial(root)
    loader = detect.booting_loader(draft)
    stand_in.before_trial(loader)
    loader.arm_trial(name)
    plan = _checked(draft, loader.name)
    plan.effect = Effect(trial=bool(plan.changes))
    return plan


def booted_trial(root: Root) -> str | None:
    """The name on trial, if the running kernel came from our entry."""
    return root.running_value(TRIAL_KEY) or None


def _checked(draft: Draft, loader: str | None) -> Plan:
    plan = draft.plan(loader)
    plan.leftovers += writer.leftovers(draft.root)
    stand_in.record(draft.root, plan)
    writer.check_writable(draft.root, plan.changes)
    return plan
