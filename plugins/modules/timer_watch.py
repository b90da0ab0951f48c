"""The host's side of the watch playbook."""

from __future__ import annotations

DOCUMENTATION = r"""
module: timer_watch
short_description: (Internal) Put the files of the watch on a host, or take them off
description:
  - On a running host it also starts the timer, and runs one check. Supports check mode and diff mode.
  - The action of the same name fills in the options from the host's settings, and builds the check.
author: The fleetclock maintainers (@fleetclock)
extends_documentation_fragment: fleetclock.timers.internal
options:
  state:
    description: V(query) only says which build of the check the host needs.
    type: str
    required: true
    choices: [present, absent, query]
  root:
    description: The folder of an image, which is V(/) on its builder. Without it, the running host is changed.
    type: path
  textfile_dir:
    description: Where the check writes its figures.
    type: str
  program:
    description: The check, in Base64.
    type: str
"""

EXAMPLES = r"""
- name: Remove the watch
  fleetclock.timers.timer_watch:
    state: absent
  become: true
"""

RETURN = r"""
build:
  description: The architecture, with C(-musl) after it where that is the C library.
  type: str
  returned: O(state=query)
paths:
  description: The files that were changed, or in check mode would be.
  type: list
  elements: str
  returned: O(state=present) or O(state=absent)
"""

import base64
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.boot.files.root import Root
from ..module_utils.errors import FleetclockError
from ..module_utils.facts.userland import HEAD_BYTES, build_for
from ..module_utils.system.linux import require_linux
from ..module_utils.system.tree import Tree
from ..module_utils.watch import install
from ..module_utils.watch.plan import plan_install, plan_removal


def root_of(image: str | None) -> Root:
    if image is None:
        return Root.running()
    return Root("/") if image == "/" else Root.image(image)


def run(module: AnsibleModule) -> dict[str, Any]:
    state, image, folder = (module.params[name] for name in ("state", "root", "textfile_dir"))
    root = root_of(image)
    if state == "query":
        return {"build": build_for(root.head("/bin/sh", HEAD_BYTES), root.names("/lib"))}
    present = state == "present"
    plan = plan_install(root, base64.b64decode(module.params["program"]), folder) if present else plan_removal(root)
    starts = present and root.live
    changed = plan.changed or (starts and install.is_stopped(plan))
    if not module.check_mode:
        install.apply(root, plan)
        if starts:
            install.start(plan, folder)
    for warning in install.other_folders_read(Tree(), folder) if starts else ():
        module.warn(warning)
    diff = {"diff": plan.diff()} if module._diff else {}
    return {"changed": changed, "paths": [*plan.files.paths, *plan.traces], **diff}


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "state": {"type": "str", "required": True, "choices": ["present", "absent", "query"]},
            "root": {"type": "path"},
            "textfile_dir": {"type": "str"},
            "program": {"type": "str"},
        },
        required_if=[("state", "present", ("textfile_dir", "program"))],
        supports_check_mode=True,
    )
    try:
        require_linux()
        module.exit_json(**run(module))
    except FleetclockError as error:
        module.fail_json(msg=str(error))


if __name__ == "__main__":
    main()
