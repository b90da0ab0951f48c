"""The host's side of an audit."""

from __future__ import annotations

DOCUMENTATION = r"""
module: timer_inspect
short_description: (Internal) Read what bears on a host's choice of clocksource
description:
  - Reads the host's facts, the path of a time call, the kernel's verdict on the TSC, the next boot's settings, other
    files that set the source, and the state of time synchronisation.
  - Changes nothing. Without root it leaves out what it may not read.
author: The fleetclock maintainers (@fleetclock)
extends_documentation_fragment: fleetclock.timers.internal
"""

EXAMPLES = r"""
- name: Inspect the clocks
  fleetclock.timers.timer_inspect:
  register: clocks
"""

RETURN = r"""
sections:
  description: The C(host) and C(audit) sections of a host file.
  type: dict
  returned: success
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.audit.gather import gather
from ..module_utils.errors import FleetclockError


def main() -> None:
    module = AnsibleModule(argument_spec={}, supports_check_mode=True)
    try:
        module.exit_json(changed=False, sections=gather())
    except FleetclockError as error:
        module.fail_json(msg=str(error))


if __name__ == "__main__":
    main()
