"""fleetclock/span.h, copied alone into someone else's program."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.integration.c_bench.test_builds import QEMU_ARM64
from tests.integration.c_bench.test_other_hosts import CLOCKSOURCE
from tests.support.c_programs import C_FOLDER, STRICT, output_of, zig

SANITIZED = ["-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]
PEDANTIC = [*STRICT, "-pedantic", "-Wconversion", "-Wshadow"]
BUILDS = {
    "c": ["gcc", "-std=c99", "-D_POSIX_C_SOURCE=200809L"],
    "c++": ["g++", "-x", "c++", "-std=c++11", *SANITIZED],
    "threads": ["gcc", "-fsanitize=thread"],
    "arm64": zig("aarch64"),
}
COUNTER = {"x86_64": "tsc", "aarch64": "arch_sys_counter"}[os.uname().machine]
IN_TIME_NAMESPACE = ["unshare", "--map-root-user", "--time", "--monotonic", "86400", "--fork"]


@pytest.fixture(scope="module")
def user(tmp_path_factory):
    folder = tmp_path_factory.mktemp("user")
    shutil.copytree(C_FOLDER / "include/fleetclock", folder / "fleetclock")

    def build(name):
        if not (folder / name).exists():
            source = Path(__file__).with_name("span_user.c")
            command = [*BUILDS[name], *PEDANTIC, "-O2", "-pthread", f"-I{folder}", source, "-o", folder / name]
            subprocess.run(command, check=True, timeout=300)
        return folder / name

    return build


@pytest.fixture
def on_source(fake_host, write_tree):
    def environment(name):
        root = write_tree({CLOCKSOURCE: name})
        (root / "proc").symlink_to("/proc")
        # The sanitizer would insist on being the first library.
        asan = {"ASAN_OPTIONS": "verify_asan_link_order=0"}
        return {**fake_host, **asan, "FAKE_ROOT": root, "CLOCKSOURCE_FILE": root / CLOCKSOURCE}

    return environment


@pytest.mark.parametrize("language", ["c", "c++"])
@pytest.mark.parametrize("case", ["shared_by_threads", "late_refresh", "never_negative", "suspend_and_migration"])
def test_spans_on_the_counter_are_right(user, on_source, language, case):
    assert output_of(user(language), case, **on_source(COUNTER)) == "counter\n"


def test_threads_share_a_timer_without_a_race(user, on_source):
    # gcc 12's runtime cannot cope with the address randomisation of newer kernels.
    assert output_of("setarch", "-R", user("threads"), "shared_by_threads")


@pytest.mark.parametrize(("source", "case"), [("hpet", "shared_by_threads"), (COUNTER, "demotion")])
def test_it_falls_back_where_the_kernel_does_not_use_the_counter(user, on_source, source, case):
    assert output_of(user("c++"), case, **on_source(source)) == f"the kernel's clocksource is not {COUNTER}\n"


def test_it_falls_back_in_a_time_namespace_with_an_offset(user, on_source):
    said = output_of(*IN_TIME_NAMESPACE, user("c"), "shared_by_threads", **on_source(COUNTER))
    assert said == "the process is in a time namespace with an offset\n"


@pytest.mark.parametrize("case", ["shared_by_threads", "late_refresh"])
def test_it_keeps_the_counter_in_a_time_namespace_such_as_dockers(user, on_source, case):
    assert (
        output_of("unshare", "--map-root-user", "--time", "--fork", user("c"), case, **on_source(COUNTER))
        == "counter\n"
    )


@pytest.mark.parametrize("case", ["shared_by_threads", "late_refresh"])
def test_arm64_uses_its_own_counter(user, write_tree, case):
    # qemu-user looks for every file under its -L folder first.
    root = write_tree({CLOCKSOURCE: "arch_sys_counter"})
    shutil.copytree(Path(QEMU_ARM64[-1], "lib"), root / "lib")
    assert output_of(*QEMU_ARM64[:-1], root, user("arm64"), case) == "counter\n"
