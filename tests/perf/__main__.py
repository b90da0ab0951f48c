"""Runs the suites in this folder one after another. Each has a main() that prints its figures and says if they pass."""

import importlib
import pkgutil
import sys
from pathlib import Path

suites = sorted(found.name for found in pkgutil.iter_modules([str(Path(__file__).parent)]) if found.name[0] != "_")
unknown = set(sys.argv[1:]) - set(suites)
if unknown:
    sys.exit(f"No suite named {', '.join(sorted(unknown))}. There are: {', '.join(suites)}")

missed = []
for name in sys.argv[1:] or suites:
    print(f"\n== {name}", flush=True)
    if not importlib.import_module(f"tests.perf.{name}").main():
        missed.append(name)
sys.exit(f"\nTargets missed in: {', '.join(missed)}" if missed else 0)
