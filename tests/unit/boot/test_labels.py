"""SELinux labels after an edit, on a file system whose labels are imitated."""

import os
import re
from contextlib import closing

import pytest

from tests.support import boot_roots as roots
from tests.support.boot_roots import build, revert, tune

LABEL = "security.selinux"
# The types that Fedora's policy gives to the paths that we write. The first match counts.
POLICY = (
    (r"etc/default/grub", "bootloader_etc_t"),
    (r"etc/systemd/system(/.*)?", "systemd_unit_file_t"),
    (r"etc(/.*)?", "etc_t"),
    (r"(boot|efi)(/.*)?", "boot_t"),
    (r"var/lib(/.*)?", "var_lib_t"),
    (r".*", "default_t"),
)


class Labels:
    """A new file has none, as in an image that is mounted on a machine without SELinux."""

    def __init__(self, folder, monkeypatch):
        self.folder, self._by_inode, self._descriptors = folder, {}, []
        for path, label in self.wanted().items():
            self._set(path, LABEL, label)
        monkeypatch.setattr(os, "listxattr", lambda path, **_: [LABEL] if self._of(path) else [])
        monkeypatch.setattr(os, "getxattr", lambda path, _name, **_: self._of(path))
        monkeypatch.setattr(os, "setxattr", self._set)

    def wanted(self):
        names = {path: str(path.relative_to(self.folder)) for path in self.folder.rglob("*")}
        return {path: next(kind for rule, kind in POLICY if re.fullmatch(rule, name)) for path, name in names.items()}

    def found(self):
        return {path: self._of(path) for path in self.folder.rglob("*")}

    def close(self):
        for descriptor in self._descriptors:
            os.close(descriptor)

    def _of(self, path):
        return self._by_inode.get(os.lstat(path).st_ino)

    def _set(self, path, _name, label, **_):
        # Held open, so that no later file gets this inode and its label.
        self._descriptors.append(os.open(path, os.O_PATH | os.O_NOFOLLOW))
        self._by_inode[os.lstat(path).st_ino] = label


@pytest.mark.parametrize("method", ["cmdline", "unit"])
@pytest.mark.parametrize("setup", ["amazon-2023", "rhel-8-efi", "systemd-boot"])
def test_every_file_has_the_label_that_the_policy_would_give_it(tmp_path, monkeypatch, setup, method):
    root = build(tmp_path, roots.EDITABLE[setup])
    for name in ("etc/systemd/system", "var/lib"):
        (tmp_path / name).mkdir(parents=True, exist_ok=True)
    with closing(Labels(tmp_path, monkeypatch)) as labels:
        assert tune(root, method=method).changed
        assert labels.found() == labels.wanted()
        assert revert(root).changed
        assert labels.found() == labels.wanted()
