#!/usr/bin/python
from __future__ import annotations

DOCUMENTATION = r"""
module: timer_run_programs
short_description: (Internal) Run the benchmark programs on a host
description:
  - Does on the host what M(fleetclock.timers.timer_measure) does from the controller, which needs no Python there.
author: The fleetclock maintainers (@fleetclock)
extends_documentation_fragment: fleetclock.timers.internal.timer_bench
options:
  options:
    description: The variables of the C(timer_bench) role, checked and without their prefix.
    type: dict
    required: true
  programs:
    description: The digest of each program, or the reason why it is unavailable.
    type: dict
    default: {}
  payloads:
    description: Programs to store in the work folder first, in base64.
    type: dict
    default: {}
"""

EXAMPLES = r"""
- name: Read the facts alone
  fleetclock.timers.timer_run_programs:
    options:
      languages: []
"""

RETURN = r"""
sections:
  description: Sections of a host file with any C(errors), or only C(missing), the programs to send.
  type: dict
  returned: success
"""

import base64

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.bench.request import Request
from ..module_utils.bench.runner import measure_host
from ..module_utils.errors import FleetclockError
from ..module_utils.shell.protocol import to_own_shell


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "options": {"type": "dict", "required": True},
            "programs": {"type": "dict", "default": {}},
            # No secret, but far too long for the host's log.
            "payloads": {"type": "dict", "default": {}, "no_log": True},
        }
    )
    request = Request(module.params["options"], module.params["programs"])
    payloads = {name: base64.b64decode(text) for name, text in module.params["payloads"].items()}
    try:
        module.exit_json(changed=False, sections=measure_host(request, to_own_shell, payloads.get))
    except FleetclockError as error:
        module.fail_json(msg=str(error))


if __name__ == "__main__":
    main()
