"""Bakes the choice of clocksource into an image."""

from __future__ import annotations

DOCUMENTATION = r"""
module: clocksource_bake
short_description: Bake a clocksource, or a rule that picks one, into an image
version_added: 0.1.0
description:
  - Changes files only, on an image builder or below a mounted root. It never reads or sets the running clocksource.
  - Leaves C(/etc/fleetclock/image.json), and no backups. Supports check mode and diff mode.
author: The fleetclock maintainers (@fleetclock)
options:
  root:
    description: The mounted image. Without it, the host itself is the image's builder.
    type: path
  name:
    description: The clocksource, or V(auto) for a rule that picks by platform at each boot.
    type: str
    default: ""
  persist:
    description: Where a fixed name goes.
    type: str
    default: cmdline
    choices: [cmdline, unit]
  force:
    description: Accepts a name that fleetclock does not know, and a disk that unlocks through the TPM.
    type: bool
    default: false
  allow_local:
    description: Accepts a builder that runs on the controller's own kernel.
    type: bool
    default: false
  controller:
    description: Set by the action plugin. The controller's C(version) of fleetclock, and its C(boot_id).
    type: dict
    default: {}
"""

EXAMPLES = r"""
- name: Make one image right on every platform
  fleetclock.timers.clocksource_bake:
    name: auto
  become: true
"""

RETURN = r"""
paths:
  description: The files that were changed, or in check mode would be.
  type: list
  elements: str
  returned: success
"""

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.boot import editor
from ..module_utils.boot.files.root import Root
from ..module_utils.errors import FleetclockError
from ..module_utils.images.bake import plan_bake
from ..module_utils.system.tree import Tree


def image_root(options: dict[str, Any]) -> Root:
    if options["root"] is not None:
        return Root.image(options["root"])
    is_controller = Tree().boot_id() == options["controller"].get("boot_id")
    if is_controller and not options["allow_local"]:
        raise FleetclockError(
            "This would edit the boot files of the controller itself. Name a builder with -i, or a mounted image with "
            "clocksource_root. If this machine, container or chroot is the builder, set clocksource_allow_local=true."
        )
    # Not live: how the builder booted says nothing about how the image will.
    return Root("/")


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "root": {"type": "path"},
            "name": {"type": "str", "default": ""},
            "persist": {"type": "str", "default": "cmdline", "choices": ["cmdline", "unit"]},
            "force": {"type": "bool", "default": False},
            "allow_local": {"type": "bool", "default": False},
            "controller": {"type": "dict", "default": {}},
        },
        supports_check_mode=True,
    )
    options = module.params
    version = options["controller"].get("version", "")
    try:
        root = image_root(options)
        plan = plan_bake(
            root, name=options["name"], method=options["persist"], force=options["force"], tool_version=version
        )
        if not module.check_mode:
            editor.apply(root, plan, backups=False)
    except FleetclockError as error:
        module.fail_json(msg=str(error))
    for note in plan.notes:
        module.warn(note)
    module.exit_json(changed=plan.changed, paths=plan.paths, **({"diff": plan.diff()} if module._diff else {}))


if __name__ == "__main__":
    main()
