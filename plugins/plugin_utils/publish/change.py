"""The fields of a timer_change point."""

from __future__ import annotations

from ...module_utils.records.host_file import ChangeRecord
from ..runs.measurement import flatten
from .line import tag_text


def change_fields(kind: str, host: str, change: ChangeRecord) -> dict[str, object]:
    before, after, outcome = change.get("before"), change.get("after"), change.get("outcome")
    # A host can fail and be left on the new source.
    moved = bool(before and after and before != after)
    title = kind if outcome == "changed" else f"{kind} {outcome}"
    if outcome == "changed" and after and before == after:
        summary = f"{title}: {after} (boot settings only)"
    else:
        summary = f"{title}: {before or 'unknown'} → {after or 'unknown'}"
    # InfluxQL can neither compare two fields nor join texts, so a mark's condition and title are made here.
    return {**flatten(change), "name": tag_text(host), "altered": outcome == "changed" or moved, "summary": summary}
