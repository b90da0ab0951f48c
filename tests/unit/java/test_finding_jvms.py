import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.errors import FleetclockError
from ansible_collections.fleetclock.timers.plugins.plugin_utils.bench import jvms
from ansible_collections.fleetclock.timers.plugins.plugin_utils.settings.options import bench_options
from ansible_collections.fleetclock.timers.plugins.plugin_utils.shell.machine import ShellMachine
from ansible_collections.fleetclock.timers.plugins.plugin_utils.shell.tools import ToolMissing

from tests.support.own_shell import to_own_shell


@pytest.fixture
def host(tmp_path, monkeypatch):
    """Three JVMs, a second name for one of them, and a folder that is not a JVM. `old` is on PATH."""
    for name in ("old", "new", "other"):
        (tmp_path / name / "bin").mkdir(parents=True)
        (tmp_path / name / "bin/java").touch(0o755)
    (tmp_path / "default-java").symlink_to("old")
    (tmp_path / "sources").mkdir()
    monkeypatch.setenv("PATH", str(tmp_path / "old/bin"))
    monkeypatch.delenv("JAVA_HOME", raising=False)

    def find(*entries):
        listed = [entry if entry == "all" else f"{tmp_path}/{entry}" for entry in entries]
        found = jvms.find_jvms({"jvms": listed, "install_tools": False}, ShellMachine(to_own_shell), [f"{tmp_path}/*"])
        assert [jvm.is_default for jvm in found] == [True] + [False] * (len(found) - 1)
        return [jvm.java.removeprefix(f"{tmp_path}/").removesuffix("/bin/java") for jvm in found]

    return find


@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        ((), ["old"]),
        (("all",), ["old", "new", "other"]),
        (("other/", "new/bin/java", "default-java", "all"), ["old", "other", "new"]),
        (("gone",), ["old", "gone"]),
    ],
)
def test_the_default_comes_first_and_each_jvm_once(host, entries, expected):
    assert host(*entries) == expected


def test_java_home_outranks_path(host, tmp_path, monkeypatch):
    monkeypatch.setenv("JAVA_HOME", str(tmp_path / "new"))
    assert host("old") == ["new", "old"]


def test_with_none_on_path_the_first_that_exists_is_the_default(host, monkeypatch):
    monkeypatch.setenv("PATH", "/nonexistent")
    assert host("gone", "new", "other") == ["new", "gone", "other"]
    with pytest.raises(ToolMissing, match="no java on PATH"):
        host()


def test_too_many_are_refused(host):
    with pytest.raises(FleetclockError, match="at most 16"):
        host(*map(str, range(16)))


@pytest.mark.parametrize(
    ("version", "label"), [("1.8.0_412", "Azul 8"), ("17.0.15", "Azul 17"), ("25", "Azul 25"), ("26-ea", "Azul 26")]
)
def test_a_label_survives_patch_releases(version, label):
    assert jvms.label_for({"vendor": "Azul", "version": version}, "/j/bin/java", []) == label


def test_two_of_a_kind_get_different_labels():
    assert jvms.label_for({"vendor": "Azul", "version": "17"}, "/j/bin/java", ["Azul 17"]) == "Azul 17 (/j/bin/java)"


def test_the_operators_collector_and_heap_replace_ours():
    flags = jvms.jvm_flags(["-XX:+UseZGC", "-XX:MaxRAMPercentage=5"], heap_megabytes=128)
    assert not [flag for flag in flags if flag.startswith("-Xm") or "Serial" in flag]
    assert {"-XX:+UseSerialGC", "-Xmx128m"} < set(jvms.jvm_flags(["-Xss1m"], heap_megabytes=128))


def test_values_that_can_be_secret_stay_out_of_the_record():
    flags = ["-XX:MaxGCPauseMillis=5", "-Dtrust.password=hunter2", "-javaagent:a.jar=key=hunter2"]
    assert jvms.flags_for_the_record(flags) == "-XX:MaxGCPauseMillis=5 -Dtrust.password -javaagent:a.jar"


def test_variables_can_be_typed_as_text():
    typed = {"timer_bench_jvms": "[all, /opt/j]", "timer_bench_jvm_flags": "-Xlog:gc,safepoint  -Xmx1g"}
    options = bench_options("db1", typed.get)
    assert (options["jvms"], options["jvm_flags"]) == (["all", "/opt/j"], ["-Xlog:gc,safepoint", "-Xmx1g"])


@pytest.mark.parametrize(
    ("name", "value", "message"), [("jvms", ["java17"], "full path"), ("jvm_flags", ["Xmx1g"], "start with a dash")]
)
def test_bad_variables_are_refused(name, value, message):
    with pytest.raises(FleetclockError, match=message):
        bench_options("db1", {f"timer_bench_{name}": value}.get)
