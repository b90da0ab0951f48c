import contextlib
import os
import signal
import subprocess
import time
from pathlib import Path

QUICK = ("--profile", "smoke", "--only", "nano_time", "--max-workers", 1)


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def measuring_fork(parent):
    """The fork's id, once it runs our code."""
    with contextlib.suppress(OSError):
        for children in Path(f"/proc/{parent.pid}/task").glob("*/children"):
            for pid in children.read_text().split():
                if any(name.read_text() == "Thread-0\n" for name in Path(f"/proc/{pid}/task").glob("*/comm")):
                    return int(pid)
    return None


def has_ended(pid):
    try:
        return "\nState:\tZ" in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return True


def test_option_variables_warnings_and_decimal_commas_do_not_disturb(jar):
    options = "-Xint -XX:+UseG1GC -Duser.language=de -Duser.country=DE -verbose:class"
    noise = ("-Duser.language=de", "-XX:+PrintCompilation", "-Xverify:none")
    flags = [f"--jvm-flag={flag}" for flag in noise]
    arguments = ("--profile", "smoke", "--only", "empty_loop", *flags)
    disturbed = jar.results(*arguments, env={"JAVA_TOOL_OPTIONS": options, "_JAVA_OPTIONS": "-Xint"})
    interpreted = jar.results(*arguments, "--jvm-flag=-Xint")
    costs = [results["rows"]["empty_loop", 1]["ns_per_call"]["min"] for results in (disturbed, interpreted)]
    assert costs[0] * 5 < costs[1]


def test_a_turkish_locale_changes_no_name(jar):
    results = jar.results(*QUICK, launch=["-Duser.language=tr", "-Duser.country=TR"])
    assert set(results["rows"]) == {("nano_time", 1)}


def test_the_operators_collector_and_heap_replace_ours(jar):
    assert jar.results(*QUICK, "--jvm-flag=-XX:+UseParallelGC", "--jvm-flag=-Xmx10m")["measurements"]


def test_a_flag_that_the_jvm_refuses_is_quoted(jar):
    done = jar.run(*QUICK, "--jvm-flag=-XX:+NoSuchThing")
    assert done.returncode == 1
    assert "Unrecognized VM option 'NoSuchThing'" in done.stderr


def test_a_crashed_fork_is_reported_and_leaves_no_file(jar, tmp_path):
    with subprocess.Popen(jar.command("--profile", "full"), cwd=tmp_path, stderr=subprocess.PIPE, text=True) as parent:
        fork = wait_for(lambda: measuring_fork(parent))
        os.kill(fork, signal.SIGSEGV)
        assert "the measuring JVM" in parent.communicate(timeout=60)[1]
    assert parent.returncode == 1
    assert [*tmp_path.iterdir(), *Path("/tmp").glob(f"hsperfdata_*/{fork}")] == []


def test_a_fork_dies_with_its_parent(jar):
    with subprocess.Popen(jar.command("--profile", "full")) as parent:
        fork = wait_for(lambda: measuring_fork(parent))
        parent.kill()
    # Left alone, it would measure for longer than this.
    wait_for(lambda: has_ended(fork), seconds=1.4)
