"""A host's declared source and accepted findings, in the lists, the advice and `auto` alike."""

import csv

import pytest
from ansible_collections.fleetclock.timers.plugins.plugin_utils.findings.acceptance import (
    accepted_findings,
    checked_content,
    keep_copy,
    reason_to_stay,
)
from ansible_collections.fleetclock.timers.plugins.plugin_utils.findings.judging import judge_host
from ansible_collections.fleetclock.timers.plugins.plugin_utils.live_run.inventory import declared_state
from ansible_collections.fleetclock.timers.plugins.plugin_utils.report.outputs import write_outputs
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runs.run_folder import RunFolder

from tests.support.machines import audited
from tests.support.mixed_fleet import DEMOTION
from tests.support.synthetic import run_record

HEALTHY = {"machine": "metal", "offered": "tsc hpet acpi_pm"}
ON_HPET = {**HEALTHY, "current": "hpet", "path": "syscall"}
BOOTS_ON_HPET = {**ON_HPET, "cmdline": "clocksource=hpet"}
DEMOTED = {"machine": "metal", "offered": "hpet acpi_pm", "log": DEMOTION, "path": "syscall"}
XEN = {"machine": "ec2-xen", "offered": "xen tsc hpet", "cpu": "constant", "path": "syscall"}
UNSAVED = {**XEN, "current": "tsc", "path": "vdso", "cmdline": "clocksource=xen"}
NITRO = {"machine": "nitro", "offered": "kvm-clock tsc acpi_pm"}


@pytest.fixture
def audit(tmp_path):
    def run(machine, accepts=(), until="2999-01-01", **settings):
        """The host as the report has it, and auto's reason to leave it alone."""
        record = audited(tmp_path / "host", **machine)
        variables = {f"clocksource_{name}": value for name, value in settings.items()}
        record["host"].update(name="db1", status="ok", declared=declared_state("db1", variables.get))
        judge_host(record)
        folder, file = RunFolder(tmp_path / "runs/one"), tmp_path / "accepted.yml"
        folder.write_host({**record, "schema": 1, "run": run_record(0, id="one", kind="audit")})
        file.write_text("".join(f"- {{finding: {one}, host: db1, reason: Old, until: {until}}}\n" for one in accepts))
        keep_copy(folder, checked_content(str(file)))
        (host,) = write_outputs(folder).hosts

        with (folder.path / "findings.csv").open(newline="") as stream:
            row = next(csv.DictReader(stream))
        assert (row["todo"] or None, row["advised_clocksource"]) == (host.todo, host.advice.clocksource)
        assert row["declared_clocksource"] == record["host"]["declared"].get("clocksource", "")
        stays = reason_to_stay({"host": record["host"], "audit": record["audit"]}, accepted_findings(str(file)))
        assert not (stays and host.todo in ("tune", "optional"))
        return host, stays

    return run


@pytest.mark.parametrize(
    ("machine", "settings", "todo", "advice", "words"),
    [
        (XEN, {}, "tune", "switch tsc", "Switch to tsc"),
        (XEN, {"name": "auto"}, "tune", "switch tsc", "Switch to tsc"),
        (XEN, {"name": "xen"}, None, "keep xen", "Otherwise the advice would be tsc"),
        (NITRO, {"name": "kvm-clock"}, None, "keep kvm-clock", "The inventory declares kvm-clock"),
        (BOOTS_ON_HPET, {"name": "hpet"}, None, "keep hpet", "The inventory declares hpet"),
        (NITRO, {"name": "tsc"}, "tune", "switch tsc", "the inventory declares tsc"),
        (HEALTHY, {"name": "hpet"}, "tune", "switch hpet", "Switch to hpet"),
        (BOOTS_ON_HPET, {"name": "tsc"}, "tune", "switch tsc", "Switch to tsc"),
        (ON_HPET, {"name": "hpet"}, "tune", "keep hpet", "from hpet to tsc"),
        (ON_HPET, {"name": "hpet", "persist": "unit"}, "tune", "keep hpet", "from hpet to tsc"),
        (ON_HPET, {"name": "hpet", "persist": False}, None, "keep hpet", "declares hpet"),
        (UNSAVED, {"persist": "none"}, None, "keep tsc", "Keep tsc"),
        (HEALTHY, {"name": "kvm-clock"}, "investigate", "investigate tsc", "offers only: tsc hpet acpi_pm"),
        (DEMOTED, {"name": "tsc"}, "investigate", "investigate hpet", "Only a reboot"),
        (DEMOTED, {"name": "hpet"}, "investigate", "investigate hpet", "Only a reboot"),
        ({**NITRO, "path": "syscall"}, {"name": "kvm-clock"}, "investigate", "investigate kvm-clock", "would be tsc"),
        (XEN, {"state": "absent", "name": "tsc"}, "investigate", "investigate xen", "clocksource_state is absent"),
        (UNSAVED, {"state": "absent"}, "investigate", "keep tsc", "clocksource_state is absent"),
        (NITRO, {"state": "absent"}, None, "keep kvm-clock", "clocksource_state is absent"),
        (HEALTHY, {"state": "gone"}, "investigate", "investigate tsc", "one of present, absent"),
    ],
)
def test_the_inventory_decides_the_list(audit, machine, settings, todo, advice, words):
    host, _stays = audit(machine, **settings)
    assert (host.todo, f"{host.advice.action} {host.advice.clocksource}") == (todo, advice)
    assert words in (f"{host.need.cause} {host.need.fix}" if host.need else host.advice.sentence)
    if todo != "tune":
        assert not any("Run the tune playbook" in found["fix"] for found in host.findings)


COSTLY = ["syscall-fallback", "slow-clocksource", "source-needs-action"]


@pytest.mark.parametrize("accepted", COSTLY)
@pytest.mark.parametrize("machine", [XEN, {**XEN, "path": None}, {**NITRO, "path": "syscall"}, BOOTS_ON_HPET])
def test_a_costly_source_is_accepted_by_any_of_its_names(audit, machine, accepted):
    host, stays = audit(machine, [accepted])
    assert (host.todo, host.problems) == (None, [])
    assert stays.startswith(f"{accepted} is accepted until 2999-01-01") and host.advice.action != "switch"


@pytest.mark.parametrize(
    ("machine", "accepted", "todo", "stays"),
    [
        (DEMOTED, "tsc-unstable", None, True),
        # A fault is more than its cost.
        (DEMOTED, "syscall-fallback", "investigate", True),
        ({**HEALTHY, "cmdline": "vdso=0", "path": "syscall"}, "kernel-argument", None, True),
        ({**HEALTHY, "cmdline": "vdso=0", "path": "syscall"}, "syscall-fallback", None, True),
        ({**DEMOTED, "log": (), "cmdline": "tsc=unstable"}, "syscall-fallback", None, True),
        ({**XEN, "cmdline": "nohpet"}, "kernel-argument", "tune", False),
        (UNSAVED, "next-boot-differs", None, True),
        (UNSAVED, "cmdline-mismatch", None, True),
        (UNSAVED, "syscall-fallback", "tune", False),
        (XEN, "next-boot-differs", "tune", False),
        (ON_HPET, "slow-clocksource", "investigate", True),
        (NITRO, "syscall-fallback", "optional", False),
        # Only a comparison raises it here, and tune must heed it without one.
        ({**NITRO, "costs": {"kvm-clock": 90, "tsc": 25}}, "source-needs-action", None, True),
    ],
)
def test_an_acceptance_covers_its_cause_and_no_other(audit, machine, accepted, todo, stays):
    host, reason = audit(machine, [accepted])
    assert (host.todo, reason is not None) == (todo, stays)


def test_an_acceptance_that_has_ended_holds_no_host_back(audit):
    host, stays = audit(XEN, ["syscall-fallback"], until="2020-01-01")
    assert (host.todo, stays) == ("tune", None)


@pytest.mark.parametrize(("accepted", "todo"), [("syscall-fallback", "tune"), ("not-as-declared", None)])
def test_a_declared_source_comes_before_an_accepted_cost(audit, accepted, todo):
    host, stays = audit(XEN, [accepted], name="tsc")
    assert (host.todo, stays) == (todo, None)


def test_without_a_file_nothing_is_accepted():
    assert accepted_findings("") == []
