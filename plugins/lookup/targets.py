from __future__ import annotations

DOCUMENTATION = r"""
name: targets
short_description: The pattern for a play's hosts, or an error if the inventory gave none
description:
  - Gives C(all), or C(localhost) where no inventory was named.
  - Fails if an inventory was named and gave no hosts. Ansible itself would run no task, and exit 0.
author: The fleetclock maintainers (@fleetclock)
options:
  contacts_hosts:
    description: If false, the play only borrows a host's variables, so an empty inventory will do.
    type: bool
    default: true
  needs_inventory:
    description: Fail rather than fall back on C(localhost).
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Measure
  hosts: "{{ lookup('fleetclock.timers.targets') }}"
  roles:
    - fleetclock.timers.timer_bench
"""

RETURN = r"""
_raw:
  description: One host pattern.
  type: list
  elements: str
"""

from typing import Any

from ansible.errors import AnsibleLookupError
from ansible.plugins.lookup import LookupBase

from ..module_utils.errors import FleetclockError
from ..plugin_utils.runtime.inventory_sources import play_pattern


class LookupModule(LookupBase):
    def run(self, terms: list[Any], variables: dict[str, Any], **options: Any) -> list[str]:
        self.set_options(direct=options)
        try:
            pattern = play_pattern(
                variables["groups"]["all"],
                variables.get("ansible_inventory_sources") or [],
                variables.get("ansible_limit"),
                contacts_hosts=self.get_option("contacts_hosts"),
                needs_inventory=self.get_option("needs_inventory"),
            )
        except FleetclockError as error:
            raise AnsibleLookupError(str(error)) from None
        return [pattern]
