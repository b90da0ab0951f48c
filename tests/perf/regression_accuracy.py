"""What the gate makes of a new image on new hosts, in seeded histories with 3% noise."""

from collections import Counter

from tests.support.regression_trials import NOISES, gate_verdict

GATES = 100


def _image_gates():
    print(f"{GATES} image gates each, with every host replaced. Target: at least 95 right verdicts")
    print(f"{'noise':<24}{'hosts':>6}{'earlier runs':>13}{'20% slower fails':>18}{'as fast passes':>16}")
    for name, noise in NOISES.items():
        for size, runs in ((3, 5), (10, 1)):
            slower, equal = (
                Counter(gate_verdict(size, runs, slowdown, noise, seed=seed) for seed in range(GATES))
                for slowdown in (1.2, 1)
            )
            print(f"{name:<24}{size:>6}{runs:>13}{slower['fail']:>18}{equal['pass']:>16}", flush=True)
            yield min(slower["fail"], equal["pass"]) >= 0.95 * GATES


def main():
    return all(list(_image_gates()))
