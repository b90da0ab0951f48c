from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options: {}
notes:
  - This module is internal, and may change in any release. Use the entry points of the collection's roles.
"""
