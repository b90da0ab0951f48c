"""The manual's list of findings, from the rules."""

from __future__ import annotations

from collections import defaultdict

from plugins.plugin_utils.findings.judging import RULE_FAILED, all_rules

_HEADER = """# Findings

A finding has an id, a severity (`info`, `warning` or `critical`), its evidence and its fix. The severity can depend
on the host. `timer_results_fail_on` fails the hosts that have a finding of that severity or worse.
`make generated` builds this page from the rules.

| Id | When it appears |
|---|---|
"""


def meanings() -> dict[str, str]:
    texts: dict[str, list[str]] = defaultdict(list)
    for of_rule in (*(rule.meanings for rule in all_rules()), RULE_FAILED):
        for name, meaning in of_rule.items():
            texts[name].append(meaning)
    return {name: " ".join(texts[name]) for name in sorted(texts)}


def render() -> str:
    return _HEADER + "".join(f"| `{name}` | {meaning} |\n" for name, meaning in meanings().items())
