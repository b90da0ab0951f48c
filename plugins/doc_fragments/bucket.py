from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  s3_url:
    description:
      - The bucket that keeps the runs, as C(s3://bucket/prefix).
      - Credentials come from the C(AWS_) environment variables or files, and never from a metadata address.
    type: str
    default: ""
  s3_endpoint:
    description: The server, where it is not AWS.
    type: str
    default: ""
"""
