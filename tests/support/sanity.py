"""ansible-test downloads a script to give each of its environments a pip. This one uses Python's own copy instead."""

import re
from importlib.resources import files

BOOTSTRAP = """import subprocess, sys
subprocess.run([sys.executable, "-m", "ensurepip"], check=True)
"""


def seed_pip_bootstrap(home):
    source = (files("ansible_test") / "_internal/python_requirements.py").read_text()
    cache = home / ".ansible/test/cache"
    cache.mkdir(parents=True, exist_ok=True)
    for version in re.findall(r"pip='([\d.]+)'", source):
        (cache / f"get_pip_{version.replace('.', '_')}.py").write_text(BOOTSTRAP)
    return home
