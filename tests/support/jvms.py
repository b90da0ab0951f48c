"""The JVMs that the tests run on, other than the one on PATH."""

import re
import shutil
import subprocess
from pathlib import Path

from tests.support.playbooks import ROOT


def feature_release(home):
    version = re.search(r'JAVA_VERSION="(?:1\.)?(\d+)', (home / "release").read_text())
    return int(version.group(1))


def java_home(release):
    """An installed JDK of that release, or else conda-forge's."""
    for description in sorted(Path("/usr/lib/jvm").glob("*/release")):
        if feature_release(description.parent) == release:
            return description.parent.resolve()
    return (conda_package(f"openjdk={release}") / "bin/java").resolve().parents[1]


def conda_package(requirement):
    """The folder that holds a package of conda-forge's, fetched once."""
    prefix = ROOT / ".cache" / requirement.replace("=", "-")
    if not (prefix / "bin").exists():
        assert shutil.which("micromamba"), f"This test needs {requirement}. Install micromamba, which fetches it."
        command = ["micromamba", "create", "--yes", "--quiet", "--prefix", prefix, "--override-channels"]
        subprocess.run([*command, "--channel", "conda-forge", requirement], check=True, timeout=900)
    return prefix
