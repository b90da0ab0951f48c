"""What the collection's lookup plugins share."""

from __future__ import annotations

from typing import Any, Mapping

from ansible.errors import AnsibleLookupError
from ansible.plugins.lookup import LookupBase

from ...module_utils.errors import FleetclockError
from ..settings.values import HostVariables


class Lookup(LookupBase):
    def look_up(self, terms: list[str], variables: HostVariables) -> list[object]:
        raise NotImplementedError

    def run(self, terms: list[str], variables: Mapping[str, Any], **options: object) -> list[object]:
        self.set_options(direct=options)
        # A play's `hosts` is worked out before there is any host.
        own = HostVariables(variables.get("inventory_hostname", ""), variables, self._templar.template)
        try:
            return self.look_up(terms, own)
        except FleetclockError as error:
            raise AnsibleLookupError(str(error)) from None
