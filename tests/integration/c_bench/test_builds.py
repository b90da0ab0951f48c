"""Other compilers, libraries and CPUs, and what the compiler made of the timed loops."""

import os
import re

import pytest

from tests.support.c_programs import C_FOLDER, SOURCES, compile_c, measure, output_of, solo_rows

QEMU_ARM64 = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]
OBJDUMP = {"x86_64": "x86_64-linux-gnu-objdump", "aarch64": "aarch64-linux-gnu-objdump"}
LIBC_CALLS = {
    "gettimeofday": ["gettimeofday"],
    "time": ["time"],
    "syscall_gettimeofday": ["syscall"],
    "syscall_clock_gettime": ["syscall"],
    "empty_loop": [],
}
COUNTER_READS = {
    "x86_64": {"rdtsc": ["rdtsc"], "rdtscp": ["rdtscp"], "lfence_rdtsc": ["lfence", "rdtsc"]},
    "aarch64": {"cntvct": ["isb", "cntvct_el0"]},
}
WORK = re.compile(r"^(?:call|bl)\s+\w+ <(\w+)|\b(rdtscp?|lfence|isb|cntvct_el0)\b")


def loop_bodies(program, arch):
    """For each timed loop, the instructions that each backward branch repeats."""
    listing = output_of(OBJDUMP[arch], "-d", "--no-show-raw-insn", program)
    bodies = {}
    for name, text in re.findall(r"<loop_(\w+)>:\n(.*?)\n\n", listing, re.DOTALL):
        code = {int(address, 16): instruction for address, instruction in re.findall(r"(\w+):\t(.*)", text)}
        jumps = {at: re.search(rf"(\w+) <loop_{name}\b", instruction) for at, instruction in code.items()}
        bodies[name] = [
            [instruction for address, instruction in code.items() if int(jump[1], 16) <= address <= at]
            for at, jump in jumps.items()
            if jump and int(jump[1], 16) <= at
        ]
    return bodies


def check_loops(program, arch):
    bodies = loop_bodies(program, arch)
    posix_clocks = {name: ["clock_gettime"] for name in bodies if name.startswith("clock_gettime_")}
    assert len(posix_clocks) >= 9
    for name, expected in {**LIBC_CALLS, **posix_clocks, **COUNTER_READS[arch]}.items():
        (body,) = bodies[name]
        assert [found[1] or found[2] for found in map(WORK.search, body) if found] == expected, (name, body)
        # Arguments, the call, a count and a branch: no conversion of the result.
        assert len(body) <= 10, (name, body)
        assert not re.search(r"mul|madd|shl|lsl", " ".join(body)), (name, body)
    assert len(bodies["empty_loop"][0]) == 2


@pytest.mark.parametrize("arch", OBJDUMP)
def test_each_timed_loop_holds_its_call_and_little_else(cross_built, arch):
    check_loops(cross_built[arch], arch)


@pytest.mark.parametrize("arch", OBJDUMP)
def test_the_shipped_build_uses_the_hosts_libc_from_2_17_on(cross_built, arch):
    symbols = output_of(OBJDUMP[arch], "-T", cross_built[arch])
    assert re.search(r"\*UND\*.* clock_gettime$", symbols, re.MULTILINE)
    assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", symbols))) == 17


def test_arm64_runs_under_qemu(cross_built):
    results = measure(*QEMU_ARM64, cross_built["aarch64"])
    rows = solo_rows(results)
    assert set(rows) >= {"cntvct", "gettimeofday", "clock_gettime_tai", "syscall_clock_gettime", "empty_loop"}
    assert "rdtsc" not in rows
    assert rows["cntvct"]["resolution"]["observed_ns"] > 0
    assert rows["gettimeofday"]["ns_per_call"]["min"] > rows["empty_loop"]["ns_per_call"]["min"] > 0
    # qemu-user refuses seccomp.
    assert {row["path"] for row in results["measurements"]} == {None}


def test_the_makefile_builds_with_the_hosts_compiler(tmp_path):
    output_of("make", "-C", C_FOLDER, f"BUILD={tmp_path}", MAKEFLAGS="")
    check_loops(tmp_path / "fleetclock-bench", os.uname().machine)
    rows = solo_rows(measure(tmp_path / "fleetclock-bench", "--only", "syscall_gettimeofday"))
    assert rows["syscall_gettimeofday"]["path"] == "syscall"


def test_musl_takes_the_same_paths(smoke, tmp_path):
    results = measure(compile_c(["musl-gcc"], SOURCES, tmp_path / "musl"))
    assert results["conditions"]["fresh_processes"]
    for name in ("gettimeofday", "clock_gettime_monotonic", "syscall_gettimeofday", "empty_loop"):
        assert solo_rows(results)[name]["path"] == solo_rows(smoke)[name]["path"]


def test_the_sanitizers_find_nothing(sanitized, smoke):
    program = sanitized()
    assert set(solo_rows(measure(program))) == set(solo_rows(smoke))
    assert "95% interval" in output_of(program, "--profile", "smoke", "--only", "gettimeofday")
