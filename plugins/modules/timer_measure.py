"""Documents the action plugin of the same name."""

from __future__ import annotations

DOCUMENTATION = r"""
module: timer_measure
short_description: (Internal) Measure a host and write its file
description:
  - Sends the programs that the host lacks, and runs them through its shell. The host needs no Python.
  - A host that fails or is out of reach does not fail the task. The closing step fails it after the report.
author: The fleetclock maintainers (@fleetclock)
extends_documentation_fragment: fleetclock.timers.internal
options:
  facts_only: {description: Read only the facts by which a sample is chosen., type: bool, default: false}
  source: {description: "The source in use, for the messages of a comparison.", type: str, default: ""}
  again: {description: Measure a suspect of the regression check again., type: bool, default: false}
"""

EXAMPLES = r"""
- name: Measure a host and write its file
  fleetclock.timers.timer_measure:
"""
