from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  url:
    description: The server's address, such as V(https://influxdb.example.com:8086).
    type: str
  bucket:
    description: The bucket on 2.x, and the database on 1.x and 3.x.
    type: str
    default: fleetclock
  org:
    description: The organization, on 2.x.
    type: str
  token:
    description: An API token, in place of O(username) and O(password).
    type: str
  username:
    description: A user who may write to the database.
    type: str
  password:
    description: That user's password.
    type: str
  ca_cert:
    description: A PEM file on the controller with the authorities to trust, in place of the system's.
    type: str
  validate_certs:
    description: Whether to verify the server's certificate.
    type: bool
    default: true
  seconds:
    description: How long publishing may take in all, and each query for history. With 0, the limit follows the work.
    type: float
    default: 0
"""
