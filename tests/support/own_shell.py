"""This machine's shell, in the place of a host's."""

import subprocess


def to_own_shell(script, _seconds):
    done = subprocess.run(["/bin/sh"], input=script, capture_output=True, check=False)
    return done.stdout.decode(errors="replace"), done.stderr.decode(errors="replace")
