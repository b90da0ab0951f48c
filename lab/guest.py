"""One guest. All its state is in its folder, so another process can take it up by name."""

from __future__ import annotations

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from . import arm64, cache, hypervisor, images, programs, root_tree, saved_state, ssh, write_log
from .emulator import Emulator
from .errors import LabError
from .kinds import kind_named
from .machine import UEFI_VARIABLES, Machine, disk, network, uefi_firmware

NO_OWNER = 0
BOOT_SECONDS = 600
_LIFETIME = 3600
_BOOT_ID = "cat /proc/sys/kernel/random/boot_id"
_QCOW2_MAGIC = b"QFI\xfb"


class Guest:
    def __init__(self, name: str, folder: Path) -> None:
        self.name = name
        self.kind = kind_named(name)
        self.folder = Path(folder).absolute() / name
        self.ssh_config = self.folder / "ssh_config"
        self.disk = self.folder / "disk.qcow2"
        self._base_link = self.folder / "base"
        self._uefi_variables = self.folder / "uefi-variables.fd"
        self._console = self.folder / "console.log"
        self._emulator = Emulator(self.folder)

    @property
    def running(self) -> bool:
        return self._emulator.running

    @property
    def port(self) -> int:
        return ssh.configured_port(self.ssh_config)

    def build(self) -> Path:
        """Builds all that a first start needs, and gives the image."""
        if self.kind.hypervisor:
            hypervisor.files()
        return images.image(self.name)

    def start(
        self,
        machine: Machine | None = None,
        image: Path | None = None,
        owner: int | None = None,
        lifetime: int = _LIFETIME,
    ) -> None:
        """Returns when SSH answers. The guest ends with its owner (by default this process), or after `lifetime` s."""
        self._start(machine or Machine(), image, owner, lifetime)

    def start_fresh(self) -> None:
        """Drops all changes and starts. A kind that can be saved boots the first time only, and then resumes."""
        self.reset()
        if not self.kind.can_be_saved:
            self.start()
            return
        image = self.build().resolve()
        saved = cache.ensure(saved_state.location(image), self._boot_and_save)
        self.folder.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(saved, self.disk)
        self._base_link.symlink_to(image)
        self._start(Machine(), once=saved_state.LOAD)
        self.run(f"date --set=@{time.time():.3f}")

    def _boot_and_save(self, target: Path) -> None:
        # A socket's path must be short.
        with tempfile.TemporaryDirectory() as folder:
            monitor = Path(folder) / "monitor"
            try:
                self._start(Machine(), once=saved_state.listen(monitor))
                # A shared connection would stay open in the saved guest.
                waiting = [*self.ssh_command("-oControlPath=none"), "systemctl is-system-running --wait; sync"]
                programs.run(*waiting)
                saved_state.save(monitor)
                self.stop()
                shutil.move(self.disk, target)
            finally:
                self.reset()

    def _start(
        self,
        machine: Machine,
        image: Path | None = None,
        owner: int | None = None,
        lifetime: int = _LIFETIME,
        once: Sequence[str] = (),
    ) -> None:
        if not self.kind.hpet:
            machine = replace(machine, hpet=False)
        self.folder.mkdir(parents=True, exist_ok=True)
        with cache.locked(self.folder / "starting"):
            if self.running:
                raise LabError(f"The {self.name} guest is already running. Stop it first.")
            self._prepare_disk(image)
            # The same port as before, where possible, keeps an inventory that is already written valid.
            ssh.write_config(self.ssh_config, self.name, ssh.free_port(self.port), images.private_key())
            self._emulator.start(self._command(machine), os.getpid() if owner is None else owner, lifetime, once)
        try:
            self.wait_for_ssh()
        except BaseException:
            self.stop()
            raise

    def stop(self) -> None:
        """Cuts the power and keeps the disk. What the guest has not yet written is lost."""
        self._emulator.stop()

    def reset(self) -> None:
        """Stops the guest and drops all its changes."""
        self.stop()
        for path in (self.disk, self._base_link, self._uefi_variables, self._console):
            path.unlink(missing_ok=True)

    def power_cycle(self, wait: bool = True) -> None:
        self._emulator.restart()
        if wait:
            self.wait_for_ssh()

    def reboot(self) -> None:
        before = self.boot_id()
        # The connection may drop before the command's status arrives.
        self.run("reboot", check=False)
        self.wait_for_reboot(before)

    def boot_id(self) -> str:
        return self.run(_BOOT_ID).stdout.strip()

    def wait_for_ssh(self, timeout: float = BOOT_SECONDS) -> None:
        self.wait_for_reboot("", timeout)

    def wait_for_reboot(self, old_boot_id: str, timeout: float = BOOT_SECONDS) -> None:
        began = time.monotonic()
        while (waited := time.monotonic() - began) < timeout:
            if not self.running:
                raise LabError(f"The {self.name} guest is not running. {self._emulator.messages()}{self._last_words()}")
            # QEMU accepts a connection that nothing in the guest has heard, so early tries must give up soon.
            patience = 2 + int(waited / 15)
            probe = self.ssh_command(f"-oConnectTimeout={patience}", "-oControlPath=none", "-oServerAliveCountMax=2")
            answer = subprocess.run([*probe, _BOOT_ID], input="", capture_output=True, text=True, check=False)
            if answer.returncode == 0 and answer.stdout.strip() != old_boot_id:
                return
            time.sleep(0.3)
        awaited = "come back from a reboot" if old_boot_id else "answer SSH"
        raise LabError(f"The {self.name} guest did not {awaited} in {timeout:g} s.{self._last_words()}")

    def run(
        self, script: str, check: bool = True, timeout: float = 120, stdin: str = ""
    ) -> subprocess.CompletedProcess[str]:
        """Runs shell text as root."""
        try:
            result = subprocess.run(
                [*self.ssh_command(), script],
                input=stdin,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=timeout,
                check=False,
            )
        except subprocess.TimeoutExpired as error:
            raise LabError(f"`{script}` did not finish on the {self.name} guest in {timeout:g} s.") from error
        if check and result.returncode:
            output = programs.last_lines(result.stdout + result.stderr)
            raise LabError(f"`{script}` ended with status {result.returncode} on the {self.name} guest:\n{output}")
        return result

    def ssh_command(self, *options: str) -> list[str]:
        # Once the guest has stopped, its port may be anyone's.
        if not self.running:
            raise LabError(f"The {self.name} guest is not running. Start it with `make lab GUESTS={self.name}`.")
        return [programs.find("ssh"), "-F", str(self.ssh_config), *options, "--", self.name]

    def console(self) -> str:
        """The serial console of every boot since the disk was new."""
        return self._console.read_text(errors="replace") if self._console.exists() else ""

    def _command(self, machine: Machine) -> list[str]:
        if self.kind.hypervisor:
            computer = hypervisor.command(self.kind.hypervisor, machine, self._console)
        elif self.kind.tree == root_tree.ARM64:
            computer = arm64.command(self._base_link.resolve().parent, machine, self._console)
        else:
            computer = machine.command(self._console)
        firmware = uefi_firmware(self._uefi_variables) if self.kind.uefi else []
        drive = write_log.disk(self.disk, machine.write_log) if machine.write_log else disk(self.disk, "qcow2")
        return [*computer, *drive, *network(self.port), *firmware]

    def _last_words(self) -> str:
        lines = programs.last_lines(self.console())
        return f"\nIts console ended with:\n{lines}" if lines else ""

    def _prepare_disk(self, image: Path | None) -> None:
        if image is not None and not Path(image).is_file():
            raise LabError(f"{image} is not a file. Name a raw or qcow2 disk image.")
        if self.disk.exists():
            if not self._base_link.exists():
                raise LabError(f"The image under the {self.name} guest's disk is gone. Run `make lab-reset`.")
            if image is not None and not self._base_link.samefile(image):
                raise LabError(f"The {self.name} guest has a disk made from another image. Reset it first.")
            return
        base = Path(image or images.image(self.name)).resolve()
        with base.open("rb") as file:
            base_format = "qcow2" if file.read(len(_QCOW2_MAGIC)) == _QCOW2_MAGIC else "raw"
        if self.kind.uefi:
            if not UEFI_VARIABLES.exists():
                raise LabError(f"{UEFI_VARIABLES} is missing. {programs.INSTALL_HINT}")
            shutil.copyfile(UEFI_VARIABLES, self._uefi_variables)
        self._base_link.unlink(missing_ok=True)
        self._base_link.symlink_to(base)
        programs.run("qemu-img", "create", "-q", "-f", "qcow2", "-b", base, "-F", base_format, self.disk)
