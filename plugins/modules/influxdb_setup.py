"""Prepares an InfluxDB for fleetclock."""

from __future__ import annotations

DOCUMENTATION = r"""
module: influxdb_setup
short_description: (Internal) Create the database, retention and users that fleetclock needs in InfluxDB
description:
  - Works on InfluxDB 1.x, 2.x and 3.x, and asks the server which it is. Supports check mode.
  - On a 1.x server that requires a login and has no user yet, O(username) becomes its administrator.
options:
  url:
    description: The server's address, as the host reaches it.
    type: str
    required: true
  bucket:
    description: The bucket on 2.x, and the database on 1.x and 3.x.
    type: str
    required: true
  org:
    description: The organization, on 2.x.
    type: str
  token:
    description: An administrator's token, on 2.x and 3.x.
    type: str
  username:
    description: An administrator, on 1.x. It counts only together with O(password).
    type: str
  password:
    description: The administrator's password.
    type: str
  ca_cert:
    description: A PEM file on the host with the authorities to trust, in place of the system's.
    type: str
  validate_certs:
    description: Whether to verify the server's certificate.
    type: bool
    default: true
  retention_days:
    description:
      - How long results are kept; 0 is for ever. 3.0 and 3.1 can only keep them for ever.
      - Without it, a new database keeps them for 730 days, and one that exists is left as it is.
    type: int
  users:
    description: Users to create, on 1.x. One without a name or a password is passed over.
    type: list
    elements: dict
    default: []
    suboptions:
      name:
        description: The user's name.
        type: str
      password:
        description: The user's password.
        type: str
      privilege:
        description: What the user may do to the database.
        type: str
        required: true
        choices: [read, write, all]
  wait_seconds:
    description: How long to wait for a server that is starting.
    type: int
    default: 0
author:
  - The fleetclock maintainers (@fleetclock)
extends_documentation_fragment: fleetclock.timers.internal
"""

EXAMPLES = r"""
- name: Keep a year of results on InfluxDB 2.x
  fleetclock.timers.influxdb_setup:
    url: https://influxdb.example.com:8086
    org: operations
    bucket: fleetclock
    token: "{{ vault_influxdb_admin_token }}"
    retention_days: 365
"""

RETURN = r"""
changes:
  description: What was done, or in check mode would be.
  returned: success
  type: list
  elements: str
  sample: ["create fleetclock, and keep results for 730 days"]
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.errors import FleetclockError
from ..module_utils.influx.api import Api
from ..module_utils.influx.preparing import set_up
from ..module_utils.influx.server import Server

_USER = {
    "name": {"type": "str"},
    "password": {"type": "str", "no_log": True},
    "privilege": {"type": "str", "required": True, "choices": ["read", "write", "all"]},
}


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "url": {"type": "str", "required": True, "no_log": True},
            "bucket": {"type": "str", "required": True},
            "org": {"type": "str"},
            "token": {"type": "str", "no_log": True},
            "username": {"type": "str"},
            "password": {"type": "str", "no_log": True},
            "ca_cert": {"type": "str"},
            "validate_certs": {"type": "bool", "default": True},
            "retention_days": {"type": "int"},
            "users": {"type": "list", "elements": "dict", "options": _USER, "default": []},
            "wait_seconds": {"type": "int", "default": 0},
        },
        supports_check_mode=True,
    )
    given = module.params
    try:
        changes = set_up(
            Api(Server.from_arguments({**given, "username": given["password"] and given["username"]})),
            retention_days=given["retention_days"],
            users=given["users"],
            wait_seconds=given["wait_seconds"],
            dry_run=module.check_mode,
        )
    except FleetclockError as error:
        module.fail_json(msg=str(error))
    else:
        module.exit_json(changed=bool(changes), changes=changes)


if __name__ == "__main__":
    main()
