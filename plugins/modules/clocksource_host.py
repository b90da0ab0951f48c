"""One step of a change of clocksource, on the host."""

from __future__ import annotations

DOCUMENTATION = r"""
module: clocksource_host
short_description: (Internal) Take one step of a change of clocksource on a running host
version_added: 0.1.0
description:
  - Called by M(fleetclock.timers.clocksource_change), which puts the steps in a safe order.
  - Its options may change in any release.
  - Only the preflight steps run in check mode.
author: The fleetclock maintainers (@fleetclock)
extends_documentation_fragment: fleetclock.timers.internal.clocksource
options:
  step:
    description: What to do.
    type: str
    required: true
    choices: [preflight_open, preflight_tune, preflight_revert, preflight_compare, preflight_counter, switch, watch,
              confirm, roll_back, give_back, prepare_boot, check_reboot, check_boot, abandon, revert, run]
  opening: {description: The mark to store before the step., type: dict}
  closing: {description: The mark to store after it. An empty one closes the mark., type: dict}
  unless_open: {description: "If the host has a mark, return that in place of the step.", type: bool, default: false}
  name: {description: The clocksource., type: str, default: ""}
  compare: {description: The sources that were asked for., type: list, elements: str, default: []}
  persist: {description: How to keep the choice., type: str, default: none, choices: [cmdline, unit, none]}
  reboot: {description: Whether a reboot was asked for., type: bool, default: false}
  force: {description: Overrides judgement., type: bool, default: false}
  program: {description: "The C benchmark, in base64.", type: str}
  max_workers: {description: A cap on the CPUs that it loads; 0 for none., type: int, default: 0}
  boot: {description: The kind of boot that preflight chose., type: str, choices: [trial, plain]}
  before: {description: The host's state at preflight., type: dict}
  token: {description: Identifies the switch that is waiting to be confirmed., type: str}
  delay: {description: Seconds of silence after which the host rolls back., type: float}
  login_uid: {description: The user who may tell the timer that the controller is still there., type: int}
  boot_id: {description: The id of the boot before the reboot., type: str}
  offered: {description: The sources that were offered at preflight., type: list, elements: str}
  found: {description: The source that ran when a measurement ended., type: str}
  seconds: {description: The length of the soak., type: float}
  ntp_offset: {description: NTP's offset before the switch., type: float}
  what: {description: What messages call the command., type: str}
  command: {description: The operator's command for this step., type: str}
  timeout: {description: Seconds for each attempt at the command., type: float, default: 60}
  attempts: {description: How often to try the command., type: int, default: 1}
"""

EXAMPLES = r"""
- name: See what a switch to tsc would involve
  fleetclock.timers.clocksource_host:
    step: preflight_tune
    name: tsc
    persist: cmdline
  become: true
"""

RETURN = r"""
outcome:
  description: What the step found or did.
  type: dict
  returned: success
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.errors import FleetclockError
from ..module_utils.switching.dispatch import STEPS, take_step
from ..module_utils.switching.system import System
from ..module_utils.system.linux import require_linux


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "step": {"type": "str", "required": True, "choices": list(STEPS)},
            "opening": {"type": "dict"},
            "closing": {"type": "dict"},
            "unless_open": {"type": "bool", "default": False},
            "name": {"type": "str", "default": ""},
            "compare": {"type": "list", "elements": "str", "default": []},
            "persist": {"type": "str", "default": "none", "choices": ["cmdline", "unit", "none"]},
            "reboot": {"type": "bool", "default": False},
            "force": {"type": "bool", "default": False},
            "program": {"type": "str", "no_log": True},
            "max_workers": {"type": "int", "default": 0},
            "boot": {"type": "str", "choices": ["trial", "plain"]},
            "before": {"type": "dict"},
            "token": {"type": "str", "no_log": False},
            "delay": {"type": "float"},
            "login_uid": {"type": "int"},
            "boot_id": {"type": "str"},
            "offered": {"type": "list", "elements": "str"},
            "found": {"type": "str"},
            "seconds": {"type": "float"},
            "ntp_offset": {"type": "float"},
            "what": {"type": "str"},
            "command": {"type": "str", "no_log": True},
            "timeout": {"type": "float", "default": 60},
            "attempts": {"type": "int", "default": 1},
        },
        supports_check_mode=True,
    )
    try:
        require_linux()
        outcome = take_step(System(), module.params["step"], module.params, check_mode=module.check_mode)
    except (FleetclockError, OSError) as error:
        module.fail_json(msg=str(error), failure=type(error).__name__)
    module.exit_json(changed=outcome.get("changed", False), outcome=outcome)


if __name__ == "__main__":
    main()
