from pathlib import Path

import pytest

from tests.support.c_programs import SOURCES, compile_c, measure, shipped

HERE = Path(__file__).parent
SANITIZERS = ["-O1", "-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]


@pytest.fixture(scope="session")
def c_builds(tmp_path_factory):
    return tmp_path_factory.mktemp("c-builds")


@pytest.fixture(scope="session")
def bench(c_builds):
    """The program as it is shipped."""
    return shipped(c_builds)


@pytest.fixture(scope="session")
def cross_built(c_builds):
    return {arch: shipped(c_builds, arch) for arch in ("x86_64", "aarch64")}


@pytest.fixture(scope="session")
def smoke(bench):
    return measure(bench)


@pytest.fixture(scope="session")
def sanitized(c_builds):
    """Links a main function with the rest of the program, under the sanitizers."""
    objects = [compile_c(["gcc", "-c"], [source], c_builds / f"{source.stem}.o", *SANITIZERS) for source in SOURCES]

    def link(main=None):
        parts = [HERE / main, *(part for part in objects if part.stem != "main")] if main else objects
        return compile_c(["gcc"], parts, c_builds / f"sanitized-{Path(main or 'bench').stem}", *SANITIZERS)

    return link


@pytest.fixture(scope="session")
def fake_host(c_builds):
    """The environment that puts fake_host.c between the program and libc."""
    library = compile_c(["gcc"], [HERE / "fake_host.c"], c_builds / "fake_host.so", "-shared", "-fPIC", "-ldl")
    return {"LD_PRELOAD": library}


@pytest.fixture(scope="session")
def write_tree(tmp_path_factory):
    def write(files):
        root = tmp_path_factory.mktemp("root")
        for name, text in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(f"{text}\n")
        return root

    return write
