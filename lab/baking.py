"""Bakes a copy of a guest's image with the collection's own Packer template."""

from __future__ import annotations

import shutil
import tempfile
from pathlib import Path

from . import images, programs, progress
from .errors import LabError
from .machine import has_kvm

_TEMPLATE = programs.SOURCES.parent / "packer" / "qemu"
_OUTPUTS = ("image.qcow2", "manifest.json")
_SECONDS = 900


def bake(image: Path, clocksource: str, output: Path) -> None:
    """Writes image.qcow2 and Packer's manifest.json into the folder, in place of those of an earlier bake."""
    if not shutil.which("packer"):
        raise LabError("packer is not installed. Install it with `tools/install-packages lab/baking-packages.txt`.")
    # Packer wants to make the folder itself, and its -force would delete whatever else is in there.
    if output.exists():
        if others := [path.name for path in output.iterdir() if path.name not in _OUTPUTS]:
            raise LabError(f"{output} holds {others[0]}, which no bake has made. Name another folder.")
        shutil.rmtree(output)
    variables = {
        "clocksource": clocksource,
        "source_image": image,
        "ssh_private_key_file": images.private_key(),
        "accelerator": "kvm" if has_kvm() else "tcg",
        "output_directory": output.absolute(),
    }
    options = [f"-var={name}={value}" for name, value in variables.items()]
    with tempfile.TemporaryDirectory() as cache, progress.step(f"Baking {clocksource} into {output}"):
        # Packer would otherwise ask its makers for a newer release, and leave a cache in the current folder.
        settings = ["CHECKPOINT_DISABLE=1", "PACKER_NO_COLOR=1", f"PACKER_CACHE_DIR={cache}"]
        programs.run("env", *settings, "packer", "build", *options, _TEMPLATE, seconds=_SECONDS)
