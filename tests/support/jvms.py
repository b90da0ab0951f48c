"""The JVMs that the tests run on, other than the one on PATH."""

import re
from pathlib import Path

from tests.support.conda import conda_package


def feature_release(home):
    version = re.search(r'JAVA_VERSION="(?:1\.)?(\d+)', (home / "release").read_text())
    return int(version.group(1))


def java_home(release):
    """An installed JDK of that release, or else conda-forge's."""
    for description in sorted(Path("/usr/lib/jvm").glob("*/release")):
        if feature_release(description.parent) == release:
            return description.parent.resolve()
    return (conda_package(f"openjdk={release}") / "bin/java").resolve().parents[1]
