"""The collection as others get it: installed, outside the checkout, and without our ansible.cfg."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from ansible_builder._target_scripts.introspect import process_collection
from packaging.requirements import Requirement

from tests.support.conda import conda_package
from tests.support.fake_hosts import ENVIRONMENT, FakeFleet
from tests.support.playbooks import BIN, ROOT, environment, run_in_clone
from tests.support.runs import host_files, run_folders
from tests.support.sanity import seed_pip_bootstrap
from tests.support.synthetic import fleet, write_run

INSTALLED = "collections/ansible_collections/fleetclock/timers"
SMOKE = ["-e", "timer_bench_profile=smoke timer_bench_max_workers=1"]
OLDEST, NEWEST = ("ansible-core==2.17.*", "3.11"), ("ansible-core", "3.13")
OWN_PLAYBOOK = [{"hosts": "all", "serial": 1, "gather_facts": False, "roles": ["fleetclock.timers.timer_bench"]}]


def run(project, program, *arguments, tools=BIN, check=True, **env):
    finished = subprocess.run(
        [Path(tools) / program, *arguments],
        cwd=project,
        env=environment(ANSIBLE_COLLECTIONS_PATH=project / "collections", **env),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    assert not check or finished.returncode == 0, finished.stdout + finished.stderr
    return finished


def install(project, source, python=sys.executable, tools=BIN):
    run(project, "ansible-galaxy", "collection", "install", "--no-deps", "-p", "collections", source, tools=tools)
    own = {
        "ansible_connection": "local",
        "ansible_python_interpreter": str(python),
        "timer_bench_work_dir": f"{project}/work",
    }
    (project / "hosts.json").write_text(json.dumps({"all": {"hosts": {"one": own, "two": own}}}))
    return project


def digests(folder):
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The work tree's files, committed in a repository of their own."""
    folder = tmp_path_factory.mktemp("repository")
    listed = subprocess.check_output(["git", "ls-files", "-z", "-co", "--exclude-standard"], cwd=ROOT, text=True)
    for name in (name for name in listed.split("\0") if name and os.path.lexists(ROOT / name)):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name, follow_symlinks=False)
    for words in (["init", "-q"], ["add", "-A"], ["-c", "user.name=t", "-c", "user.email=t@t", "commit", "-qm", "t"]):
        subprocess.run(["git", *words], cwd=folder, check=True)
    return folder


@pytest.fixture(scope="module")
def tarball(repository):
    assert run_in_clone(["make", "-C", repository, "--old-file=.venv/.bench", "dist"]).returncode == 0
    (built,) = (repository / "build").glob("fleetclock-timers-*.tar.gz")
    return built


@pytest.fixture(scope="module")
def project(tarball, tmp_path_factory):
    return install(tmp_path_factory.mktemp("project"), tarball)


@pytest.mark.parametrize("way", ["tarball", pytest.param("git", marks=pytest.mark.slow)])
def test_the_playbook_runs_by_name_and_writes_only_under_the_users_folder(way, tarball, repository, tmp_path):
    install(tmp_path, tarball if way == "tarball" else f"git+file://{repository}")
    before = digests(tmp_path / INSTALLED)
    # With no inventory, the host is the controller.
    run(
        tmp_path,
        "ansible-playbook",
        "fleetclock.timers.benchmark",
        *SMOKE,
        "-e",
        f"timer_bench_work_dir={tmp_path}/work",
        # Python would otherwise leave its own caches in the collection.
        PYTHONDONTWRITEBYTECODE=1,
    )
    (folder,) = run_folders(tmp_path / "results")
    record = host_files(folder)["localhost"]
    assert {row["language"] for row in record["measurements"]} == {"c", "java"}
    assert record["run"]["tool_version"] == yaml.safe_load((ROOT / "galaxy.yml").read_text())["version"]
    assert (folder / "report.html").exists()
    assert digests(tmp_path / INSTALLED) == before


def test_the_role_works_from_a_users_playbook_in_batches(project):
    (project / "site.yml").write_text(json.dumps(OWN_PLAYBOOK))
    run(project, "ansible-playbook", "-i", "hosts.json", "site.yml", *SMOKE, "-e", "timer_bench_languages=c")
    (folder,) = run_folders(project / "results")
    assert [record["host"]["status"] for record in host_files(folder).values()] == ["ok", "ok"]


def test_a_missing_library_gives_the_command_that_installs_it(project, tmp_path):
    write_run(tmp_path, fleet(1))
    (tmp_path / "pygal.py").write_text("raise ImportError")
    words = ["fleetclock.timers.report", "-e", f"timer_results_dir={tmp_path}"]
    finished = run(project, "ansible-playbook", *words, check=False, PYTHONPATH=tmp_path)
    assert finished.returncode != 0
    assert "-m pip install pygal==" in finished.stdout


def test_ansible_doc_documents_every_module_and_role(project):
    actions, modules = (
        {path.stem for path in (ROOT / "plugins" / kind).glob("*.py")} for kind in ("action", "modules")
    )
    assert actions <= modules
    for kind, names in (("module", modules), ("role", {path.name for path in (ROOT / "roles").iterdir()})):
        wanted = {f"fleetclock.timers.{name}" for name in names}
        assert set(json.loads(run(project, "ansible-doc", "--json", "-t", kind, *wanted).stdout)) == wanted


def test_ansible_builder_accepts_the_execution_environment(repository, tarball, tmp_path):
    run(repository, "ansible-builder", "create", "--context", tmp_path, "--output-filename", "Containerfile")
    (wanted,) = yaml.safe_load((tmp_path / "_build/requirements.yml").read_text())["collections"]
    assert (tmp_path / "_build" / Path(wanted["name"]).relative_to("/build")).read_bytes() == tarball.read_bytes()
    assert "COPY _build /build" in (tmp_path / "Containerfile").read_text()


def test_an_execution_environment_gets_ranges_that_hold_our_pins(project):
    wanted, _system_packages = process_collection(str(project / INSTALLED))
    pins = [Requirement(line) for line in (ROOT / "requirements.txt").read_text().splitlines()]
    ranges = {one.name: one.specifier for one in map(Requirement, wanted)}

    assert "msgspec" in ranges and "ansible-core" not in ranges
    assert ranges.keys() <= {pin.name for pin in pins}
    for pin in pins:
        if pin.name in ranges:
            [exact] = pin.specifier
            assert exact.version in ranges[pin.name]
            assert "==" not in str(ranges[pin.name])


def python_of(release):
    """Names that Python for uv: ours, or conda-forge's, or else one that uv finds on PATH or downloads."""
    if release == f"{sys.version_info.major}.{sys.version_info.minor}":
        return sys.executable
    if shutil.which("micromamba"):
        return conda_package(f"python={release}") / "bin/python"
    return release


def other_controller(folder, core, python, *libraries):
    """Makes a virtual environment with another ansible-core and those libraries, and returns its programs' folder."""
    tools = folder / "venv/bin"
    run(folder, "uv", "venv", "-q", "--native-tls", "-p", python_of(python), tools.parent)
    pins = (ROOT / "requirements.txt").read_text().splitlines()
    (folder / "pins.txt").write_text("\n".join(pin for pin in pins if not pin.startswith(("ansible", "resolvelib"))))
    run(
        folder, "uv", "pip", "install", "-q", "--native-tls", "-p", tools / "python", "-c", "pins.txt", core, *libraries
    )
    return tools


@pytest.mark.early
@pytest.mark.parametrize(("core", "controller"), [OLDEST, NEWEST], ids=["oldest", "newest"])
def test_a_short_run_on_the_oldest_and_newest_ansible(tarball, tmp_path, core, controller):
    tools = other_controller(tmp_path, core, controller, "msgspec", "pygal", "ziglang")
    install(tmp_path, tarball, tools=tools)
    print(run(tmp_path, "ansible", "--version", tools=tools).stdout.splitlines()[0])

    def play(name, *words):
        run(tmp_path, "ansible-playbook", f"fleetclock.timers.{name}", *words, tools=tools, **ENVIRONMENT)

    play("audit", "-i", "hosts.json", "-l", "one")
    play("benchmark", "-i", "hosts.json", "-l", "one", *SMOKE, "-e", "timer_bench_languages=c")
    audit, benchmark = (host_files(folder)["one"] for folder in run_folders(tmp_path / "results"))
    assert audit["host"]["status"] == benchmark["host"]["status"] == "ok"
    assert audit["advice"] and benchmark["measurements"]

    # The order of turns leans on how Ansible runs included files. Each kind's canary goes before the second m5.
    fakes = FakeFleet(tmp_path / "fakes")
    # A fake host sees only the controller's Python.
    python = {"ansible_python_interpreter": os.path.realpath(tools / "python")}
    first, last, second = (fakes.add(name, instance_type=name[:2], **python) for name in ("m5a", "m5b", "c6a"))
    fakes.declare(**fakes.variables(clocksource_name="hpet", clocksource_soak_seconds=1))
    play("tune", "-i", fakes.inventory)
    assert first.source == second.source == last.source == "hpet"
    edited = [(host.root / "boot/grub/grub.cfg").stat().st_ctime for host in (first, second, last)]
    # A whole soak lies between one turn's edit and the next's.
    assert edited[0] + 1 < edited[1] and edited[1] + 1 < edited[2]


@pytest.mark.slow
@pytest.mark.parametrize(("core", "controller"), [OLDEST, NEWEST], ids=["oldest", "newest"])
def test_rollouts_on_the_oldest_and_newest_ansible(tmp_path, core, controller):
    """The order of turns leans on how Ansible runs included files."""
    testing = ("pytest", "pytest-testinfra", "pytest-xdist", "hypothesis", "jsonschema")
    tools = other_controller(tmp_path, core, controller, "-r", "pins.txt", *testing)
    print(run(tmp_path, "ansible", "--version", tools=tools).stdout.splitlines()[0])
    suites = ["tests/integration/switching", "tests/integration/audit/test_qualify_playbook.py"]
    finished = run_in_clone([tools / "pytest", "-n", "2", f"--basetemp={tmp_path}/inner", *suites], timeout=3600)
    print(finished.stdout)
    assert finished.returncode == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("core", "controller", "host"), [(*OLDEST, "3.8"), (*NEWEST, "3.13")], ids=["oldest", "newest"]
)
def test_the_oldest_and_newest_versions(tarball, tmp_path, core, controller, host):
    tools = other_controller(tmp_path, core, controller, "-r", "pins.txt")
    install(tmp_path, tarball, conda_package(f"python={host}") / "bin/python", tools)
    print(run(tmp_path, "ansible", "--version", tools=tools).stdout.splitlines()[0])
    image = tmp_path / "image"
    (image / "etc/systemd/system").mkdir(parents=True)
    (image / "usr/lib/systemd").mkdir(parents=True)
    (image / "usr/lib/systemd/systemd").touch()
    tuning = ["-e", f"clocksource_root={image} clocksource_name=tsc clocksource_persist=unit"]
    for playbook, *words in (["benchmark", *SMOKE], ["report"], ["regressions"], ["audit"], ["tune", *tuning]):
        run(
            tmp_path,
            "ansible-playbook",
            "-i",
            "hosts.json",
            "-l",
            "one",
            f"fleetclock.timers.{playbook}",
            *words,
            tools=tools,
        )
    assert [host_files(folder)["one"]["host"]["status"] for folder in run_folders(tmp_path / "results")] == ["ok", "ok"]
    assert list((image / "etc/systemd/system").glob("*.service"))


@pytest.mark.early
def test_ansible_test_sanity(tarball, tmp_path):
    collection = install(tmp_path, tarball) / INSTALLED
    shutil.copytree(ROOT / "tests/sanity", collection / "tests/sanity")
    home = seed_pip_bootstrap(ROOT / ".cache/sanity")
    version = f"{sys.version_info.major}.{sys.version_info.minor}"
    finished = run(collection, "ansible-test", "sanity", "--local", "--python", version, check=False, HOME=home)
    assert finished.returncode == 0, finished.stdout + finished.stderr
