"""What the regression check catches, and what it invents, on seeded histories with 3% noise."""

from collections import Counter

from tests.support.regression_trials import DISTURBED, NOISES, gate_verdict, host_rates

HOSTS = 1000
GATES = 100


def _hosts():
    print(f"{HOSTS} hosts, {DISTURBED:.0%} of past runs disturbed. Targets: at least 95% caught, under 1% false alarms")
    print(f"{'noise':<24}{'earlier runs':>13}{'20% caught':>12}{'false alarms':>14}")
    for name, noise in NOISES.items():
        for runs in (5, 10, 30):
            caught, false_alarms = host_rates(HOSTS, runs, noise, seed=1)
            print(f"{name:<24}{runs:>13}{caught:>12.1%}{false_alarms:>14.1%}", flush=True)
            yield caught >= 0.95 and false_alarms < 0.01


def _image_gates():
    print(f"\n{GATES} image gates each, with every host replaced. Target: at least 95 right verdicts")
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
    return all([*_hosts(), *_image_gates()])
