from collections import Counter

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.errors import FleetclockError
from ansible_collections.fleetclock.timers.plugins.module_utils.profiling.folded import CLOCK, fold, unfold
from ansible_collections.fleetclock.timers.plugins.module_utils.profiling.perf import rate_in
from ansible_collections.fleetclock.timers.plugins.module_utils.profiling.profiler import sampling_rate
from ansible_collections.fleetclock.timers.plugins.module_utils.profiling.samples import parse
from ansible_collections.fleetclock.timers.plugins.module_utils.profiling.tally import Tally, wilson_interval
from hypothesis import given
from hypothesis import strategies as st

ENTRY = "k:do_syscall_64 k:entry_SYSCALL_64_after_hwframe"
TIMER = "k:asm_sysvec_apic_timer_interrupt"
FILES = {"k": "[kernel.kallsyms]", "v": "[vdso]", "u": "/usr/lib/libx.so (deleted)", "K": "[unknown]", "?": "[unknown]"}


def sample(stack, *, pid=7, name="db", period=1000, address=0x1000):
    """As perf prints it. Frames are KIND:SYMBOL, innermost first; + stands for a space."""
    lines = [f"{name} {pid}/{pid} {period} "]
    for kind, _, symbol in (frame.partition(":") for frame in stack.split()):
        at = 0xFFFFFFFF81000000 if kind in "kK" else address
        lines.append(f"\t{at:16x} {symbol.replace('+', ' ') or '[unknown]'} ({FILES[kind]})")
    return "\n".join(lines) + "\n\n"


def tally(*samples):
    return Tally(parse("".join(samples).split("\n")), {})


@pytest.mark.parametrize(
    ("stack", "part", "caller"),
    [
        ("v: u:clock_gettime@@GLIBC_2.17 u:log", "vdso", "log"),
        ("v: ?:", "vdso", "[unknown]"),
        ("u:gettimeofday@plt u:log", "library", "log"),
        ("u:os::javaTimeMillis u:long+a.B.c()", "library", "long a.B.c()"),
        ("u:java.time.Instant+java.time.Instant.now() u:handle", "library", "handle"),
        ("v: u:runtime.nanotime1.abi0 u:time.Since u:main.serve", "vdso", "main.serve"),
        (f"k:read_hpet k:ktime_get_ts64 k:__x64_sys_clock_gettime {ENTRY} v: u:clock_gettime u:log", "syscall", "log"),
        (f"{ENTRY} v: u:log", "syscall", "log"),
        ("K: K: v: u:log", "syscall", "log"),
        ("k:__arm64_sys_gettimeofday k:el0_svc u:syscall u:log", "syscall", "log"),
        (f"k:thread_cpu_clock_get k:__x64_sys_clock_gettime {ENTRY} v: u:log", "cpu_time", "log"),
        (f"k:read_hpet k:ktime_get k:tcp_write k:__x64_sys_write {ENTRY} u:write", "kernel", "tcp_write_[k]"),
        (f"k:read_tsc k:ktime_get k:tick {TIMER} u:work", "kernel", "tick_[k]"),
        (f"k:finish_task_switch k:__schedule {TIMER} v: u:log", "vdso", "log"),
    ],
)
def test_a_reading_counts_once_and_names_its_caller(stack, part, caller):
    figures = tally(sample(stack), sample("u:work", address=0x2000)).figures()

    assert figures["clock_cpu_share"] == figures["parts"][part] == sum(figures["parts"].values()) == 0.5
    assert figures["callers"] == [{"process": "db", "name": caller, "share": 0.5}]


@pytest.mark.parametrize(
    "stack",
    [
        "u:work u:clock_gettime",
        "u:strftime",
        "u:timer_settime",
        "v:__vdso_getcpu u:work",
        "v: u:getrandom",
        f"k:__ia32_sys_read {ENTRY} v:__kernel_vsyscall",
        f"k:net_rx_action {TIMER} v: u:log",
        "k:pvclock_clocksource_read k:kvm_sched_clock_read k:sched_clock",
        f"k:__x64_sys_times {ENTRY} u:times",
        "",
    ],
)
def test_what_only_resembles_a_reading_does_not_count(stack):
    assert tally(sample(stack)).figures()["clock_cpu_share"] == 0


@pytest.mark.parametrize(("others", "share"), [(0, 1), (10, 0.2)])
def test_entering_the_kernel_counts_only_from_an_instruction_that_makes_no_other_call(others, share):
    calls = [sample(f"k:__x64_sys_clock_gettime {ENTRY} u:")] * 5 + [sample(f"k:__x64_sys_futex {ENTRY} u:")] * others
    assert tally(*calls, *[sample(f"{ENTRY} u:")] * 10).figures()["clock_cpu_share"] == share


def test_the_whole_of_a_wrapper_that_makes_only_time_calls_counts():
    calls = [sample(f"k:__x64_sys_clock_gettime {ENTRY} u:syscall u:log")] * 3
    assert tally(*calls, sample("u:syscall@plt u:log", address=0x2000)).figures()["clock_cpu_share"] == 1


def test_a_stack_that_lacks_its_program_is_noticed():
    assert tally(sample(ENTRY), sample("k:worker_thread k:kthread"), sample(f"{ENTRY} v:")).not_unwound == 1


def test_idle_samples_are_left_out_and_the_rest_weigh_by_their_period():
    figures = tally(sample("v:", period=3000), sample("u:work"), sample("k:default_idle", pid=0)).figures()
    assert (figures["samples"], figures["clock_cpu_share"]) == (2, 0.75)


def test_hidden_kernel_symbols_are_noticed():
    assert tally(sample("K: v:")).kernel_unnamed
    assert not tally(sample("k:read_hpet v:"), sample("v:")).kernel_unnamed


@given(name=st.text(max_size=15), symbol=st.text(st.characters(exclude_categories=("Z", "C")), min_size=1))
def test_no_name_changes_the_figures_or_breaks_the_folded_format(name, symbol):
    counted = tally(sample(f"u:x{symbol} u:{CLOCK}", name=name), sample("v:", name=name))
    stacks = unfold(fold(counted.stacks))

    assert counted.figures()["clock_cpu_share"] == 0.5
    assert sorted((stack.count(CLOCK), count) for stack, count in stacks.items()) == [(0, 1), (1, 1)]


@given(st.text())
def test_any_text_can_be_read(text):
    assert all(isinstance(one.pid, int) for one in parse(text.split("\n")))
    assert all(count >= 0 for count in unfold(text).values())


@given(st.lists(st.tuples(st.lists(st.sampled_from("abc"), max_size=40), st.booleans())), st.integers(120, 3000))
def test_folding_keeps_to_its_limit_and_keeps_the_share(paths, limit):
    stacks = Counter(("db", *path, *[CLOCK] * in_clock) for path, in_clock in paths)
    text = fold(stacks, limit)

    assert len(text.encode()) <= limit
    assert Counter(CLOCK in stack for stack in unfold(text).elements()) == Counter(in_clock for _, in_clock in paths)


def test_the_interval_is_wilsons():
    assert wilson_interval(0.5, 100) == pytest.approx((0.4038, 0.5962), abs=1e-4)
    assert wilson_interval(0, 100) == pytest.approx((0, 0.037), abs=1e-4)


def test_many_busy_cores_lower_the_rate_so_that_the_recording_fits():
    rates = [sampling_rate(99, cores=cores, seconds=30, stacks="dwarf", max_bytes=128 << 20) for cores in (0, 4, 96)]
    assert rates == [99, 99, 5]


def test_system_calls_are_counted_over_the_first_interval():
    rows = ["0.5,300,,syscalls:a,1,100", "0.5,<not counted>,,syscalls:b,0,100", "0.6,9,,syscalls:a,1,100"]
    assert rate_in("\n".join(rows)) == 600
    with pytest.raises(FleetclockError):
        rate_in("0.5,<not supported>,,syscalls:a,0,100")
