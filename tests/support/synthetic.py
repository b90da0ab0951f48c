"""Seeded fleets and histories, shaped like real host files, with about 60 measurements a host.

hosts = fleet(1000)
write_history(folder, [hosts] * 5 + [changed(hosts, slowdown=1.2, kernel="6.8.0")])
"""

import json
import random
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta, timezone
from pathlib import Path

FIRST_RUN = datetime(2026, 3, 1, 10, tzinfo=timezone.utc)
SYSCALL_NS = 480.0
# Instance type, CPU model, and cost relative to the first.
HARDWARE = (
    ("m5.2xlarge", "Intel(R) Xeon(R) Platinum 8259CL CPU @ 2.50GHz", 1.0),
    ("c6i.2xlarge", "Intel(R) Xeon(R) Platinum 8375C CPU @ 2.90GHz", 0.75),
    ("m6a.2xlarge", "AMD EPYC 7R13 Processor", 1.15),
    ("r7a.2xlarge", "AMD EPYC 9R14", 0.9),
)


@dataclass(frozen=True)
class Call:
    language: str
    benchmark: str
    ns: float
    path: str
    reads_source: bool
    threads: int = 1
    workers: str = "threads"


def _calls(language, path, reads_source, **costs):
    return [Call(language, name, ns, path, reads_source) for name, ns in costs.items()]


def _clocks(**costs):
    return {f"clock_gettime_{name}": ns for name, ns in costs.items()}


SINGLE_CALLS = [
    *_calls("c", "vdso", True, gettimeofday=30, span_naive=86, span_tsc_frequency=62, span_tsc_period=57),
    *_calls("c", "vdso", True, **_clocks(realtime=29, monotonic=29, monotonic_raw=30, boottime=30, tai=30)),
    *_calls("c", "vdso", False, time=4, **_clocks(realtime_coarse=7, monotonic_coarse=7)),
    *_calls("c", "syscall", False, **_clocks(process_cputime=1200, thread_cputime=900)),
    *_calls("c", "syscall", True, syscall_gettimeofday=500, syscall_clock_gettime=510),
    *_calls("c", "user", False, empty_loop=0.4, rdtsc=12, rdtscp=24, lfence_rdtsc=22, span_vvar=51),
    *_calls("c", "user", False, span_vvar_cached=50, span_tsc_cached=49, span_tsc_cached_unordered=24),
    *_calls("java", "vdso", True, current_time_millis=33, nano_time=31, instant_now=45, new_date=36),
    *_calls("java", "vdso", True, jni_realtime=42, jni_monotonic=42),
    *_calls("java", "vdso", False, jni_realtime_coarse=17, jni_monotonic_coarse=17),
    *_calls("java", "user", False, empty_loop=0.5, cached_millis=1.2),
]
_SCALED = ("gettimeofday", "clock_gettime_monotonic", "clock_gettime_realtime_coarse", "rdtsc")
_SCALED_IN_JAVA = ("current_time_millis", "nano_time")
CALLS = SINGLE_CALLS + [
    replace(call, threads=threads, workers=workers)
    for names, workers in ((_SCALED + _SCALED_IN_JAVA, "threads"), (_SCALED[:2], "processes"))
    for call in SINGLE_CALLS
    if call.benchmark in names
    for threads in (2, 4, 8)
]


@dataclass(frozen=True)
class Noise:
    """Standard deviations of log cost, and the chance that a neighbour disturbs a host's whole run."""

    per_measurement: float = 0.03
    per_run: float = 0.0
    per_host: float = 0.0
    disturbed_share: float = 0.0


USUAL_NOISE = Noise()


@dataclass(frozen=True)
class Host:
    name: str
    instance_type: str = HARDWARE[0][0]
    cpu_model: str = HARDWARE[0][1]
    relative_cost: float = 1.0
    instance_id: str | None = None
    image: str = "base-2026.03"
    kernel: str = "6.1.0"
    jvm: str = "17.0.12"
    clocksource: str = "tsc"
    status: str = "ok"
    # Multiplies the calls that read the clocksource.
    slowdown: float = 1.0
    # Calls that read the clocksource enter the kernel.
    by_syscall: bool = False
    # Workers queue for the clocksource, so that the total rate stays flat.
    serialised: bool = False
    weak: tuple = ()
    calls: list = field(default_factory=lambda: CALLS, repr=False)


def fleet(size, *, types=4, prefix="host", **traits):
    return [
        Host(f"{prefix}{number:04}", *HARDWARE[number % types], instance_id=f"i-{prefix}{number:012x}", **traits)
        for number in range(size)
    ]


def changed(hosts, **traits):
    return [replace(host, **traits) for host in hosts]


def run_record(day, **fields):
    started = FIRST_RUN + timedelta(days=day)
    return {
        "id": started.strftime("%Y-%m-%dT%H-%M-%SZ"),
        "started": started.strftime("%Y-%m-%dT%H:%M:%SZ"),
        "profile": "default",
        "tool_version": "0.1.0",
        "labels": {},
        **fields,
    }


def host_file(host, run, *, seed=0, noise=USUAL_NOISE):
    """The same host, run and seed always give the same file."""
    rng = random.Random(f"{seed} {host.name} {run['id']}")
    level = host.relative_cost * rng.lognormvariate(0, noise.per_run)
    level *= random.Random(f"{seed} {host.instance_id or host.name}").lognormvariate(0, noise.per_host)
    if rng.random() < noise.disturbed_share:
        level *= rng.uniform(1.2, 2.0)
    calls = host.calls if host.status == "ok" and run.get("kind") != "audit" else ()
    warning = {"id": "syscall-fallback", "severity": "warning", "message": "Every clock read is a system call."}
    return {
        "schema": 1,
        "run": run,
        "host": _facts(host),
        "measurements": [_measure(host, call, level * rng.lognormvariate(0, noise.per_measurement)) for call in calls],
        "skipped": [],
        "findings": [warning] if host.by_syscall and host.status == "ok" else [],
    }


def write_run(results_dir, hosts, *, day=0, seed=0, noise=USUAL_NOISE, **run_fields):
    """Writes one run folder and returns its path."""
    run = run_record(day, **run_fields)
    folder = Path(results_dir) / run["id"]
    (folder / "hosts").mkdir(parents=True, exist_ok=True)
    for host in hosts:
        text = json.dumps(host_file(host, run, seed=seed, noise=noise))
        (folder / "hosts" / f"{host.name}.json").write_text(text, encoding="utf-8")
    return folder


def write_history(results_dir, fleets, **options):
    """Writes a run a day, one for each list of hosts, and returns their paths, oldest first."""
    return [write_run(results_dir, hosts, day=day, **options) for day, hosts in enumerate(fleets)]


def _facts(host):
    if host.status != "ok":
        return {"name": host.name, "status": host.status, "error": "Connection timed out"}
    return {
        "name": host.name,
        "status": "ok",
        "error": None,
        "platform": "kvm",
        "instance_type": host.instance_type,
        **({"instance_id": host.instance_id} if host.instance_id else {}),
        "image": host.image,
        "arch": "x86_64",
        "cpu_model": host.cpu_model,
        "cpus": 8,
        "kernel": host.kernel,
        "cmdline": "root=/dev/nvme0n1p1 ro console=ttyS0",
        "jvm": {"vendor": "Debian", "version": host.jvm},
        "clocksource": {
            "current": host.clocksource,
            "available": list(dict.fromkeys([host.clocksource, "kvm-clock", "hpet", "acpi_pm"])),
        },
    }


def _measure(host, call, level):
    ns, path = call.ns, call.path
    if call.reads_source:
        if host.by_syscall and path == "vdso":
            ns, path = ns + SYSCALL_NS, "syscall"
        ns *= host.slowdown * (call.threads if host.serialised else 1)
    ns *= level
    shares = {"median": 1, "min": 0.97, "p99": 1.14, "ci_low": 0.99, "ci_high": 1.01}
    return {
        "clocksource": host.clocksource,
        "language": call.language,
        "harness": "native",
        "benchmark": call.benchmark,
        "threads": call.threads,
        "workers": call.workers,
        "path": path,
        "calls_per_second": round(call.threads * 1e9 / ns),
        "ns_per_call": {name: round(ns * share, 3) for name, share in shares.items()},
        **({"weak": list(host.weak)} if host.weak else {}),
    }
