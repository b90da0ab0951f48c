"""Programs that Debian lacks, from conda-forge."""

import shutil
import subprocess

from tests.support.playbooks import ROOT


def conda_package(requirement):
    """The folder that holds the package, which is fetched once."""
    prefix = ROOT / ".cache" / requirement.replace("=", "-")
    if not (prefix / "conda-meta/history").exists():
        assert shutil.which("micromamba"), f"This test needs {requirement}. Install micromamba, which fetches it."
        command = ["micromamba", "create", "--yes", "--quiet", "--prefix", prefix, "--override-channels"]
        subprocess.run([*command, "--channel", "conda-forge", requirement], check=True, timeout=900)
    return prefix
