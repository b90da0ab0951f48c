from __future__ import annotations

DOCUMENTATION = r"""
name: targets
short_description: The pattern for a play's hosts, or an error if the inventory gave none
description:
  - Gives C(all), or C(localhost) where no inventory was named.
  - Fails if an inventory was named and gave no hosts. Ansible itself would run no task, and exit 0.
  - Where the command names one of the collection's playbooks, fails on options that would run only some of its tasks.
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


from ..plugin_utils.runtime.lookup import Lookup
from ..plugin_utils.runtime.refusals import play_pattern, require_whole_playbook
from ..plugin_utils.settings.values import HostVariables


class LookupModule(Lookup):
    def look_up(self, terms: list[str], variables: HostVariables) -> list[object]:
        require_whole_playbook()
        pattern = play_pattern(
            variables.raw["groups"]["all"],
            variables.raw.get("ansible_inventory_sources") or [],
            variables.raw.get("ansible_limit"),
            contacts_hosts=self.get_option("contacts_hosts"),
            needs_inventory=self.get_option("needs_inventory"),
        )
        return [pattern]
