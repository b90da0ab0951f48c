"""The manual's list of findings, from the rules."""

from __future__ import annotations

from plugins.plugin_utils.findings.judging import meanings

_HEADER = """# Findings

A finding has an id, a severity (`info`, `warning` or `critical`), its evidence and its fix. The severity can depend
on the host. `timer_results_fail_on` fails the hosts that have a finding of that severity or worse,
unless you have [accepted](check.md#accept-a-finding) it. `make generated` builds this page from the rules.

| Id | When it appears |
|---|---|
"""


def render() -> str:
    return _HEADER + "".join(f"| `{name}` | {meaning} |\n" for name, meaning in meanings().items())
