"""Sets or takes back the clocksource in the boot files of a mounted image."""

from __future__ import annotations

DOCUMENTATION = r"""
module: clocksource_image
short_description: Set the clocksource in a mounted image
version_added: 0.1.0
description:
  - Edits the boot entries and the settings from which future entries are made, or installs an early systemd unit.
  - Reads and writes only below O(root), and needs no more privilege than the files there ask for.
  - Supports check mode and diff mode.
author: The fleetclock maintainers (@fleetclock)
options:
  root:
    description: The image's root folder, with its boot partitions mounted.
    type: path
    required: true
  name:
    description: The clocksource, or V(auto) for a rule that picks at each boot. Needed if O(state=present).
    type: str
  state:
    description: V(absent) takes the change back.
    type: str
    default: present
    choices: [present, absent]
  persist:
    description: Whether the choice goes on the kernel's command line or into a systemd unit.
    type: str
    default: cmdline
    choices: [cmdline, unit]
  force:
    description: Accepts a name that fleetclock does not know, and a disk that unlocks through the TPM.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Make the image boot with tsc
  fleetclock.timers.clocksource_image:
    root: /mnt/image
    name: tsc
"""

RETURN = r"""
paths:
  description: The files that were changed, or in check mode would be.
  type: list
  elements: str
  returned: success
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.boot import editor
from ..module_utils.boot.files.root import Root
from ..module_utils.errors import FleetclockError
from ..module_utils.images import image_names


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "root": {"type": "path", "required": True},
            "name": {"type": "str"},
            "state": {"type": "str", "default": "present", "choices": ["present", "absent"]},
            "persist": {"type": "str", "default": "cmdline", "choices": ["cmdline", "unit"]},
            "force": {"type": "bool", "default": False},
        },
        supports_check_mode=True,
    )
    options = module.params
    try:
        root = Root.image(options["root"])
        if options["state"] == "absent":
            plan = editor.plan_revert(root)
        else:
            image_names.require_real(options["name"], force=options["force"])
            plan = editor.plan_persist(root, options["name"], options["persist"], options["force"])
        if not module.check_mode:
            editor.apply(root, plan)
    except FleetclockError as error:
        module.fail_json(msg=str(error))
    for note in plan.notes:
        module.warn(note)
    module.exit_json(changed=plan.changed, paths=plan.paths, **({"diff": plan.diff()} if module._diff else {}))


if __name__ == "__main__":
    main()
