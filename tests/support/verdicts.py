"""A run's regressions.json, written without running the gate."""

import json


def entry_for(host, folder, **fields):
    """A slowdown of a synthetic host that began in that run."""
    return {
        "host": host.name,
        "kind": "history",
        "message": f"{host.name}: calls cost more than before.",
        "instance_type": host.instance_type,
        "cpu_model": host.cpu_model,
        "image": host.image,
        "ratio": 1.3,
        "first_bad_run": folder.id,
        "first_bad_started": folder.run()["started"],
        **fields,
    }


def verdicts_of(folder, **given):
    lists = ("regressions", "inconclusive", "acknowledged", "noted", "absent", "unreadable")
    verdicts = {**{name: [] for name in lists}, "run": {"id": folder.id}, "strict": False, **given}
    verdicts["verdict"] = "pass"
    if verdicts["regressions"]:
        verdicts["verdict"] = "fail"
    elif verdicts["inconclusive"] or verdicts["unreadable"]:
        verdicts["verdict"] = "inconclusive"
    return {**verdicts, "judged": folder.checksums()}


def write_verdicts(folder, verdicts):
    (folder.path / "regressions.json").write_text(json.dumps(verdicts))
