import pytest

from lab import cache, programs, root_tree
from lab.errors import LabError
from lab.machine import Machine, has_kvm


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FLEETCLOCK_LAB_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("FLEETCLOCK_LAB_MIRROR", raising=False)


def test_an_entry_is_built_once_for_each_recipe():
    def get(recipe, text):
        return cache.ensure(cache.entry("disk", recipe), lambda path: path.write_text(text)).read_text()

    assert [get(["a", "b"], "first"), get(["a", "b"], "second"), get(["ab"], "third")] == ["first", "first", "third"]


def test_a_failed_build_leaves_nothing_to_boot_from():
    def fail_halfway(path):
        path.write_text("half")
        programs.run("sh", "-c", "echo no room >&2; exit 1")

    with pytest.raises(LabError, match="sh failed:\nno room"):
        cache.ensure(cache.entry("disk", []), fail_halfway)
    assert [path for path in cache.folder().iterdir() if path.suffix != ".lock"] == []


def test_a_missing_program_names_the_cure():
    with pytest.raises(LabError, match=r"no-such-tool is not installed.*lab/packages\.txt"):
        programs.run("no-such-tool")


@pytest.fixture
def apt_sources(tmp_path, monkeypatch):
    sources, config = tmp_path / "sources.list", tmp_path / "apt.conf"
    config.write_text(f'Dir::Etc::SourceList "{sources}"; Dir::Etc::SourceParts "-"; Dir::State::Lists "{tmp_path}";')
    monkeypatch.setenv("APT_CONFIG", str(config))
    return sources


def test_the_mirror_is_debians_among_the_apt_sources(apt_sources):
    apt_sources.write_text(
        "deb file:/srv/vendor/linux/debian bookworm stable\n"
        "deb file:/srv/debian-security bookworm-security main\n"
        "deb file:/srv/mirror/debian bookworm main\n"
    )
    assert root_tree.mirror() == "file:/srv/mirror/debian/"


def test_without_a_debian_source_the_mirror_must_be_named(apt_sources, monkeypatch):
    apt_sources.write_text("deb file:/srv/ubuntu noble main\n")
    with pytest.raises(LabError, match="FLEETCLOCK_LAB_MIRROR"):
        root_tree.mirror()
    monkeypatch.setenv("FLEETCLOCK_LAB_MIRROR", "file:/srv/debian")
    assert root_tree.mirror() == "file:/srv/debian"


@pytest.mark.parametrize(
    ("flags", "device", "expected"),
    [("fpu vmx", True, True), ("svm fpu", True, True), ("fpu svm_lock", True, False), ("fpu vmx", False, False)],
)
def test_kvm_needs_both_the_cpu_flag_and_the_device(tmp_path, flags, device, expected):
    (tmp_path / "proc").mkdir()
    (tmp_path / "dev").mkdir()
    (tmp_path / "proc/cpuinfo").write_text(f"flags\t: {flags}\n")
    if device:
        (tmp_path / "dev/kvm").touch()
    assert has_kvm(tmp_path) is expected


def test_a_comma_in_an_smbios_string_adds_no_option(tmp_path):
    assert "type=1,manufacturer=Acme,, Inc." in Machine(smbios={"manufacturer": "Acme, Inc."}).command(tmp_path)
