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
    """An installed JDK of that release, or else conda-forge's, fetched once."""
    for description in sorted(Path("/usr/lib/jvm").glob("*/release")):
        if feature_release(description.parent) == release:
            return description.parent.resolve()
    prefix = ROOT / ".cache" / f"openjdk-{release}"
    if not (prefix / "bin/java").exists():
        assert shutil.which("micromamba"), f"Install Java {release} under /usr/lib/jvm, or micromamba to fetch it."
        command = ["micromamba", "create", "--yes", "--quiet", "--prefix", prefix, "--override-channels"]
        subprocess.run([*command, "--channel", "conda-forge", f"openjdk={release}"], check=True, timeout=900)
    return (prefix / "bin/java").resolve().parents[1]
