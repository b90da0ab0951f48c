"""Programs that Debian lacks, from conda-forge."""

import shutil
import subprocess

from tests.support.playbooks import ROOT


def conda_program(package, program):
    """The path of a program in that package, which is fetched once."""
    prefix = ROOT / ".cache" / package.replace("=", "-")
    if not (prefix / "bin" / program).exists():
        assert shutil.which("micromamba"), f"The slow tests fetch {package} with micromamba. Install it."
        command = ["micromamba", "create", "--yes", "--quiet", "--prefix", prefix, "--override-channels"]
        subprocess.run([*command, "--channel", "conda-forge", package], check=True, timeout=900)
    return prefix / "bin" / program
