"""The verdict on each instance type of a `qualify` run, and the setting to bake for it."""

from __future__ import annotations

from statistics import median
from typing import Iterable, Iterator, Sequence

from ...module_utils.advice.advise import advise, is_worth_it
from ...module_utils.advice.boot_rule import source_at_boot
from ...module_utils.advice.situation import situation_of
from ...module_utils.records.host_file import HostFile
from ..regressions.comparing.comparisons import against_baseline
from ..regressions.samples import sample_of
from ..runs.host_file import current_clocksource
from ..runs.measurement import headline
from .incumbent import Incumbent, by_type
from .outcome import TypeVerdict

# Worst first. A type's verdict is the worst of its reasons.
VERDICTS = ("fail", "untested", "inconclusive", "pass")
Reason = tuple[str, str]


def judge_types(records: Iterable[HostFile], incumbent: Incumbent | None) -> list[TypeVerdict]:
    """Judges each type as it will be once the advised source is baked."""
    judged = []
    for name, hosts in sorted(by_type(records).items()):
        reasons = [_unfinished(record) for record in hosts if not _has_finished(record)]
        judged.append(_judge(name, hosts, incumbent, reasons, as_booted=False))
    return sorted(judged, key=lambda entry: VERDICTS.index(entry["verdict"]))


def judge_image(
    image: str, name: str, hosts: list[HostFile], incumbent: Incumbent | None, objections: Sequence[str] = ()
) -> TypeVerdict:
    """Judges an image on one type, as it boots, since that is what would be promoted. `objections` fail it."""
    reasons: list[Reason] = []
    better = set()
    for record in hosts:
        if not _has_finished(record):
            reasons.append(_untested(record))
        elif source := _should_boot_on(record):
            better.add(source)
            reasons.append(("fail", f"The image boots on {current_clocksource(record)}, and should boot on {source}."))
    reasons += [("fail", text) for text in objections]
    entry = _judge(name, hosts, incumbent, reasons, as_booted=True)
    if len(better) == 1:
        entry["bake"] = better.pop()
    booted = sorted(set(filter(None, map(current_clocksource, hosts))))
    return {**entry, "image": image, "booted": booted}


def _has_finished(record: HostFile) -> bool:
    return record["host"]["status"] == "ok" and bool(record.get("reboot"))


def _should_boot_on(record: HostFile) -> str | None:
    """A source that would end a high cost or a risk. That a bake chose the one in use is no excuse."""
    host = situation_of(record)
    if advise(host).action == "keep":
        return None
    host = host._replace(chosen_by=None)
    advice = advise(host)
    return advice.clocksource if advice.action == "switch" and is_worth_it(host, advice.clocksource) else None


def _untested(record: HostFile) -> Reason:
    """An image that was not seen to work must not be promoted, whoever is to blame."""
    if not record.get("audit"):
        return "untested", str(record["host"]["error"])
    verdict, text = _unfinished(record)
    return "fail" if verdict == "fail" else "untested", text


def _judge(
    name: str, hosts: list[HostFile], incumbent: Incumbent | None, reasons: list[Reason], *, as_booted: bool
) -> TypeVerdict:
    """Adds to the reasons that the caller has found."""
    finished = list(filter(_has_finished, hosts))
    for record in finished:
        # The advice for a host in service, to tune it, would mislead about an image that needs another bake.
        if not (as_booted and _should_boot_on(record)):
            reasons += _faults(record)
    advised = {str(advise(situation_of(record)).clocksource) for record in finished}
    source = advised.pop() if len(advised) == 1 else None
    if len(advised) > 1:
        reasons.append(("fail", f"Hosts of one type get different advice: {', '.join(sorted(advised))}."))
    is_sound = source is not None and all(verdict != "fail" for verdict, _text in reasons)
    if as_booted:
        on_source = [_as_if_on(record, str(current_clocksource(record))) for record in finished]
    else:
        on_source = [_as_if_on(record, source) for record in finished] if source else []
    if on_source and is_sound:
        reasons += [("pass", advise(situation_of(finished[0])).sentence), *_figures(on_source, incumbent)]
    reasons = sorted(dict.fromkeys(reasons), key=lambda reason: VERDICTS.index(reason[0]))
    return {
        "instance_type": name,
        "hosts": len(hosts),
        "verdict": reasons[0][0],
        "bake": source if is_sound else None,
        "auto_agrees": is_sound and all(source_at_boot(situation_of(record), None) == source for record in finished),
        "cost_ns": _cost(on_source),
        "incumbent_cost_ns": _cost(incumbent.hosts) if incumbent else None,
        "reasons": [text for _verdict, text in reasons],
    }


def _unfinished(record: HostFile) -> Reason:
    host = record["host"]
    # A host that was audited and then broke says something about its type. One that was never reached does not.
    verdict = "fail" if record.get("audit") and record["measurements"] else "inconclusive"
    return verdict, f"{host['name']} did not finish: {host['error'] or 'no second audit.'}"


def _faults(record: HostFile) -> Iterator[Reason]:
    name, advice = record["host"]["name"], advise(situation_of(record))
    if advice.action == "investigate":
        yield "fail", f"{name}: {advice.sentence}"
    for found in record["findings"]:
        if found["severity"] == "critical" or (found["id"], found["severity"]) == ("tsc-unstable", "warning"):
            yield "fail", f"{name}: {found['message']}"
    if advice.clocksource not in record["reboot"]["available"]:
        yield "fail", f"{name} did not offer {advice.clocksource} after its reboot."
    elif any(found["id"] == "changed-at-reboot" for found in record["findings"]):
        yield "inconclusive", f"{name} came back from its reboot on another source, {record['reboot']['clocksource']}."


def _figures(hosts: Sequence[HostFile], incumbent: Incumbent | None) -> Iterator[Reason]:
    if not all(map(headline, hosts)):
        yield "inconclusive", "The advised source was not measured on every host."
        return
    if incumbent is None:
        yield "pass", "No incumbent was named, so the figures were not judged."
        return
    against = f"{incumbent.instance_type} in the run {incumbent.run}"
    ours, theirs = ([sample_of(record) for record in side] for side in (hosts, incumbent.hosts))
    comparison = against_baseline(ours, theirs)
    main = comparison.main
    if main is None:
        weak = ", ".join(sorted({word for sample in (*ours, *theirs) for word in sample.weak}))
        why = f" (weak: {weak})" if weak else ""
        yield "inconclusive", f"There is no sound figure in common with {against}{why}."
        return
    # Other hardware is always slower at something, so only the calls that read the clocksource decide.
    cost = f"Reading the time costs {main.ratio:.2f} times what it does on {against}."
    if main.slower:
        yield "fail", cost
    elif main.shift.steady or main.shift.slower:
        yield "pass", cost
    else:
        yield "inconclusive", f"{cost} That is too near the noise to call: use more instances."
    others = [f"{one.subject.name} ({one.ratio:.1f}x)" for one in comparison.slowdowns if one is not main]
    if others:
        yield "pass", f"Slower besides, which does not decide the verdict: {', '.join(others[:8])}."


def _as_if_on(record: HostFile, source: str) -> HostFile:
    """The host as it will be once that source is baked."""
    return {
        **record,
        "host": {**record["host"], "clocksource": {**record["host"]["clocksource"], "current": source}},
        "measurements": [row for row in record["measurements"] if row.get("clocksource") == source],
    }


def _cost(hosts: Sequence[HostFile]) -> float | None:
    costs = [row["ns_per_call"]["median"] for row in map(headline, hosts) if row]
    return median(costs) if costs else None
