from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  dir:
    description: The folder that holds the runs.
    type: str
    required: true
"""

    OPEN = r"""
options:
  run:
    description: The open run, as the fact C(timer_results_run) holds it.
    type: dict
    required: true
"""
