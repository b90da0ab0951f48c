"""The host's side of a profile."""

from __future__ import annotations

DOCUMENTATION = r"""
module: timer_perf
short_description: (Internal) Sample a workload with perf, and work out its share of CPU in the clock
description:
  - Samples a process, a systemd unit or the whole host. The recording is reduced on the host, and then removed.
  - Changes no setting, and signals no workload unless it may attach to JVMs.
author: The fleetclock maintainers (@fleetclock)
extends_documentation_fragment: fleetclock.timers.internal
options:
  options:
    description: The variables of the role C(timer_profile), all of them and without their prefix.
    type: dict
    required: true
"""

EXAMPLES = r"""
- name: Sample a database
  fleetclock.timers.timer_perf:
    options: {pid: 0, unit: postgresql, seconds: 30, hertz: 99, max_mib: 128, stacks: auto, jvm_attach: false}
  become: true
"""

RETURN = r"""
sections:
  description: C(host), with either C(errors) or C(profile), C(skipped) and the stacks in C(folded).
  type: dict
  returned: success
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.errors import FleetclockError
from ..module_utils.profiling.profiler import profile_host
from ..module_utils.system.linux import require_linux


def main() -> None:
    module = AnsibleModule(argument_spec={"options": {"type": "dict", "required": True}})
    try:
        require_linux()
    except FleetclockError as error:
        module.fail_json(msg=str(error))
    module.exit_json(changed=False, sections=profile_host(module.params["options"]))


if __name__ == "__main__":
    main()
