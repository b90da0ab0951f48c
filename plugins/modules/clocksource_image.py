"""Edits the boot files of a mounted image, or of an image's builder."""

from __future__ import annotations

DOCUMENTATION = r"""
module: clocksource_image
short_description: (Internal) Set or take back the clocksource in an image
description:
  - Changes files only. It never reads or sets the running clocksource.
  - The task names the goal, and the action of the same name fills in the other options from the host's settings.
author: The fleetclock maintainers (@fleetclock)
extends_documentation_fragment: fleetclock.timers.internal
options:
  goal:
    description: V(bake) is V(tune) with a manifest, and without backups. Its action also sees to the watch.
    type: str
    required: true
    choices: [tune, revert, bake]
  root: {description: "The mounted image. Without it, the host is the image's builder.", type: path}
  name: {description: "The clocksource, or V(auto) for a rule that picks at each boot.", type: str, default: ""}
  persist: {description: Where the choice goes., type: str, default: cmdline, choices: [cmdline, unit, none]}
  force: {description: Overrides judgement., type: bool, default: false}
  tool_version: {description: For the manifest., type: str, default: ""}
  refused_boot_id: {description: "The controller's, unless it may be the builder.", type: str}
"""

EXAMPLES = r"""
- name: Bake
  fleetclock.timers.clocksource_image:
    goal: bake
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.boot import editor
from ..module_utils.boot.files.plan import Plan
from ..module_utils.boot.files.root import Root
from ..module_utils.errors import FleetclockError
from ..module_utils.images import plan_bake, require_real
from ..module_utils.system.tree import Tree


def image_root(folder: str | None, refused_boot_id: str | None) -> Root:
    if folder is not None:
        return Root.image(folder)
    if Tree().boot_id() == refused_boot_id:
        raise FleetclockError(
            "This would edit the boot files of the controller itself. Name a builder with -i, or a mounted image with "
            "clocksource_root. If this machine, container or chroot is the builder, set clocksource_allow_local=true."
        )
    # Not live: how the builder booted says nothing about how the image will.
    return Root("/")


def plan_for(root: Root, goal: str, name: str, persist: str, force: bool, tool_version: str) -> Plan:
    if goal == "revert":
        return editor.plan_revert(root)
    if goal == "bake":
        return plan_bake(root, name=name, method=persist, force=force, tool_version=tool_version)
    require_real(name, force=force)
    return editor.plan_persist(root, name, persist, force)


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "goal": {"type": "str", "required": True, "choices": ["tune", "revert", "bake"]},
            "root": {"type": "path"},
            "name": {"type": "str", "default": ""},
            "persist": {"type": "str", "default": "cmdline", "choices": ["cmdline", "unit", "none"]},
            "force": {"type": "bool", "default": False},
            "tool_version": {"type": "str", "default": ""},
            "refused_boot_id": {"type": "str"},
        },
        supports_check_mode=True,
    )
    options = dict(module.params)
    try:
        root = image_root(options.pop("root"), options.pop("refused_boot_id"))
        plan = plan_for(root, **options)
        if not module.check_mode:
            editor.apply(root, plan, backups=options["goal"] != "bake")
    except FleetclockError as error:
        module.fail_json(msg=str(error))
    for note in plan.notes:
        module.warn(note)
    module.exit_json(changed=plan.changed, paths=plan.paths, diff=plan.diff() if module._diff else [])


if __name__ == "__main__":
    main()
