from __future__ import annotations

DOCUMENTATION = r"""
name: setting
short_description: One of the collection's variables, converted to its type
description:
  - Gives the host's value, or the default if it has none, and fails on a value that cannot be converted.
  - The filters C(int) and C(bool) would turn such a value into 0 or false.
author: The fleetclock maintainers (@fleetclock)
options:
  _terms:
    description: The variable's full name.
    type: list
    elements: str
    required: true
"""

EXAMPLES = r"""
- name: Provision Grafana
  ansible.builtin.import_tasks: grafana.yml
  when: lookup('fleetclock.timers.setting', 'timer_monitoring_grafana')
"""

RETURN = r"""
_raw:
  description: The value of each variable named.
  type: list
  elements: raw
"""


from ..plugin_utils.runtime.lookup import Lookup
from ..plugin_utils.settings.values import HostVariables, setting_of


class LookupModule(Lookup):
    def look_up(self, terms: list[str], variables: HostVariables) -> list[object]:
        return [setting_of(name, variables.host, variables) for name in terms]
