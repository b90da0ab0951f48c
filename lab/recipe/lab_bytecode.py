"""Runs at each start of a guest's Python, and keeps what it compiles from zip files.

Ansible sends a module as zipped source, which Python compiles anew at every call. Under emulation that takes seconds.
"""

import _imp
import marshal
import os
import zipimport

_FOLDER = f"/var/cache/lab-bytecode/{os.geteuid()}"
_compile = vars(zipimport)["_compile_source"]


def _compile_once(path: str, source: bytes) -> object:
    kept = f"{_FOLDER}/{_imp.source_hash(0, source).hex()}"
    try:
        with open(kept, "rb") as file:
            code = marshal.loads(file.read())
        vars(_imp)["_fix_co_filename"](code, path)
    # A power cut leaves short files.
    except (OSError, EOFError, ValueError, TypeError):
        code = _compile(path, source)
        _keep(kept, marshal.dumps(code))
    return code


def _keep(path: str, content: bytes) -> None:
    try:
        os.makedirs(_FOLDER, mode=0o700, exist_ok=True)
        with open(f"{path}.{os.getpid()}", "wb") as file:
            file.write(content)
        os.replace(file.name, path)
    except OSError:
        pass


vars(zipimport)["_compile_source"] = _compile_once
