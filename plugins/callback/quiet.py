from __future__ import annotations

DOCUMENTATION = r"""
name: quiet
type: stdout
short_description: Progress, failures and a summary, for fleetclock's own playbooks
description:
  - Shows how many hosts are done and how long the rest will take, in place of a line for each host and task.
  - Warnings, diffs and failures are shown in full. The run's summary and the next command come last.
  - For any other playbook, and with C(-v), it is the default callback.
author: The fleetclock maintainers (@fleetclock)
extends_documentation_fragment:
  - ansible.builtin.default_callback
  - ansible.builtin.result_format_callback
requirements:
  - C(stdout_callback = fleetclock.timers.quiet) in C(ansible.cfg), as a clone has it
"""

from ..plugin_utils.runtime.quiet import QuietCallback


class CallbackModule(QuietCallback):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "stdout"
    CALLBACK_NAME = "fleetclock.timers.quiet"
