"""Topology, quotas and time budgets, on fake /sys and /proc trees."""

import json

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.kernel.sources import KNOWN_SOURCES, QUEUEING
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.c_programs import output_of

CLOCKSOURCE = "sys/devices/system/clocksource/clocksource0/current_clocksource"
V2_MOUNT = "30 23 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate"


def topology(sockets, cores, siblings):
    """Numbered as on most x86 servers: one CPU of every core, then the second CPU of every core."""
    files, all_cores = {}, sockets * cores
    for cpu in range(all_cores * siblings):
        folder, core = f"sys/devices/system/cpu/cpu{cpu}/topology", cpu % all_cores
        files[f"{folder}/physical_package_id"] = core // cores
        files[f"{folder}/thread_siblings_list"] = ",".join(str(core + n * all_cores) for n in range(siblings))
    return files


def cgroup_v2(limits, own="/a/b"):
    files = {f"sys/fs/cgroup{group}/cpu.max": limit for group, limit in limits.items()}
    return {"proc/self/mountinfo": V2_MOUNT, "proc/self/cgroup": f"0::{own}", **files}


def cgroup_v1(quota, subtree="/", folder="/docker/x"):
    mounts = [
        "31 25 0:27 / /cg/cpuset rw - cgroup cgroup rw,cpuset",
        f"32 25 0:28 {subtree} /cg/cpu\\040time rw shared:9 master:2 - cgroup cgroup rw,cpuacct,cpu",
        "33 25 0:29 / /cg/unified rw - cgroup2 cgroup2 rw",
    ]
    return {
        "proc/self/mountinfo": "\n".join(mounts),
        "proc/self/cgroup": "4:cpuacct,cpu:/docker/x\n3:cpuset:/elsewhere\n0::/other",
        f"cg/cpu time{folder}/cpu.cfs_quota_us": quota,
        f"cg/cpu time{folder}/cpu.cfs_period_us": 50000,
    }


def curve(plan, placement="", smt="", kind="threads"):
    wanted = (placement, smt, kind)
    return {len(t["cpus"]): t["cpus"] for t in plan["teams"] if (t["placement"], t["smt"], t["kind"]) == wanted}


@pytest.fixture(scope="module")
def plan_for(sanitized):
    program = sanitized("print_plan.c")

    def plan(root, cpus, profile="default", max_workers=0, chunk_ns=200_000, tick_ns=0):
        return json.loads(output_of(program, root, profile, max_workers, chunk_ns, tick_ns, *cpus))

    return plan


@pytest.fixture(scope="module")
def big_server(write_tree):
    return write_tree(topology(sockets=2, cores=48, siblings=2))


def test_two_sockets_with_smt_give_four_curves(plan_for, big_server):
    plan = plan_for(big_server, range(192))
    for kind in ("threads", "processes"):
        assert curve(plan, kind=kind) == {1: [0]}
        assert list(curve(plan, "packed", "off", kind)) == [2, 4, 8, 16, 32, 48]
        assert list(curve(plan, "packed", "on", kind)) == [2, 4, 8, 16, 32, 64, 96]
        assert list(curve(plan, "spread", "off", kind)) == [2, 4, 8, 16, 32, 64, 96]
        assert list(curve(plan, "spread", "on", kind)) == [4, 8, 16, 32, 64, 128, 192]
    assert curve(plan, "packed", "off")[4] == [0, 1, 2, 3]
    assert curve(plan, "packed", "on")[4] == [0, 96, 1, 97]
    assert curve(plan, "spread", "off")[4] == [0, 48, 1, 49]
    assert curve(plan, "spread", "on")[4] == [0, 96, 48, 144]


@pytest.mark.parametrize(
    ("cpus", "profile", "least", "most"),
    [
        (2, "smoke", 0.5, 1),
        (2, "default", 2, 3),
        (2, "full", 25, 35),
        (192, "smoke", 0.5, 1.5),
        (192, "default", 8, 15),
        (192, "full", 25, 45),
    ],
)
def test_plans_keep_their_budget(plan_for, big_server, cpus, profile, least, most):
    assert least < plan_for(big_server, range(cpus), profile)["seconds"] < most


@pytest.mark.parametrize("pace", [{"chunk_ns": 2_000_000}, {"chunk_ns": 30_000, "tick_ns": 10_000_000}])
def test_slow_and_coarse_clocks_keep_the_budget_of_a_big_server(plan_for, big_server, pace):
    assert plan_for(big_server, range(192), **pace)["seconds"] < 15


@pytest.mark.parametrize(
    ("shape", "variants"),
    [
        ((1, 8, 1), {("", "")}),
        ((8, 1, 1), {("", "")}),
        ((1, 4, 2), {("", "off"), ("", "on")}),
        ((2, 4, 1), {("packed", ""), ("spread", "")}),
    ],
)
def test_a_variant_names_only_real_choices(plan_for, write_tree, shape, variants):
    plan = plan_for(write_tree(topology(*shape)), range(8))
    assert {(team["placement"], team["smt"]) for team in plan["teams"] if len(team["cpus"]) > 1} == variants


def test_without_sysfs_every_cpu_is_a_core(plan_for, tmp_path):
    assert curve(plan_for(tmp_path, [3, 5, 4000])) == {1: [3], 2: [3, 5], 3: [3, 5, 4000]}


@settings(max_examples=40)
@given(
    allowed=st.sets(st.sampled_from([0, 1, 2, 3, 48, 49, 50, 96, 97, 98, 144, 145, 147]), min_size=1),
    cap=st.integers(0, 9),
    profile=st.sampled_from(["smoke", "default"]),
)
def test_every_team_is_what_its_variant_says(plan_for, big_server, allowed, cap, profile):
    plan = plan_for(big_server, sorted(allowed), profile, cap)
    assert plan["workers"] == min(cap or len(allowed), len(allowed))
    identities = [(team["kind"], team["placement"], team["smt"], len(team["cpus"])) for team in plan["teams"]]
    assert len(set(identities)) == len(identities)
    for team in plan["teams"]:
        cpus = team["cpus"]
        cores, sockets = {cpu % 96 for cpu in cpus}, {cpu % 96 // 48 for cpu in cpus}
        assert len(set(cpus) & allowed) == len(cpus) <= plan["workers"]
        assert team["placement"] in ("", "packed" if len(sockets) == 1 else "spread")
        assert team["smt"] in ("", "off" if len(cores) == len(cpus) else "on")


@pytest.mark.parametrize(
    ("files", "quota", "workers"),
    [
        (cgroup_v2({"/a/b": "max 100000"}), 0, 8),
        (cgroup_v2({"/a/b": "250000 100000"}), 2.5, 2),
        (cgroup_v2({"/a/b": "20000 100000"}), 0.2, 1),
        (cgroup_v2({"/a/b": "1600000 100000"}), 16, 8),
        (cgroup_v2({"/a/b": "600000 100000", "/a": "300000 100000", "/c": "100000 100000"}), 3, 3),
        (cgroup_v2({"": "400000 100000"}, own="/"), 4, 4),
        (cgroup_v2({"/a:b c": "200000 100000"}, own="/a:b c"), 2, 2),
        (cgroup_v1(-1), 0, 8),
        (cgroup_v1(150000), 3, 3),
        (cgroup_v1(150000, folder="/docker"), 3, 3),
        (cgroup_v1(100000, subtree="/docker/x", folder=""), 2, 2),
        (cgroup_v1(100000, subtree="/dock", folder=""), 0, 8),
    ],
)
def test_the_tightest_quota_caps_the_workers(plan_for, write_tree, files, quota, workers):
    plan = plan_for(write_tree(files), range(8))
    assert (plan["quota"], plan["workers"]) == (quota, workers)


@settings(max_examples=25)
@given(
    noise=st.lists(st.sampled_from([" - ", " ", "\\", "\\04", "/", ":", "\n", "cgroup2", "cgroup", "x" * 5000])).map(
        "".join
    )
)
def test_odd_lines_hide_no_quota(plan_for, write_tree, noise):
    files = cgroup_v2({"/a/b": "200000 100000"})
    for name in ("proc/self/mountinfo", "proc/self/cgroup"):
        files[name] = f"{noise}\n{files[name]}"
    assert plan_for(write_tree(files), range(4))["quota"] == 2


@pytest.mark.parametrize("source", KNOWN_SOURCES)
def test_the_plan_spares_the_sources_that_the_table_names(plan_for, write_tree, source):
    plan = plan_for(write_tree({CLOCKSOURCE: source}), range(32), "full", 0)
    assert (plan["workers"] < 32) == (source in QUEUEING)


@pytest.mark.parametrize(
    ("source", "cap", "workers", "rests"),
    [
        ("hpet", 0, 4, True),
        ("acpi_pm", 0, 4, True),
        ("hpet", 16, 16, True),
        ("hpet", 1, 1, True),
        ("tsc", 0, 32, False),
    ],
)
def test_fragile_sources_get_short_bursts_and_few_workers(plan_for, write_tree, source, cap, workers, rests):
    plan = plan_for(write_tree({CLOCKSOURCE: source}), range(32), "full", cap)
    assert plan["workers"] == workers
    for team in plan["teams"]:
        assert team["slice_ns"] < 10_000_000
        assert (team["rest_ns"] >= team["slice_ns"]) == rests
