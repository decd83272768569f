"""`lookahead` beside `oracle` on the built-in data sets, and what its sampling costs: python -m benchmarks.lookahead"""

import math

import numpy as np

import taskorder as to
from taskorder.analysis.intervals import interval, resample
from taskorder.analysis.savings import savings
from taskorder.core.params import params_text
from taskorder.data.named.builtin import synthetic
from taskorder.experiment.scenario import Scenario
from taskorder.experiment.simulate import simulate
from taskorder.orderers.registry import load
from tests.support import ELLA, ella_cell

SPLITS, REPEATS = 10, 4
CASES = [
    ("digit_pairs", ella_cell(10, math.exp(-3), math.exp(-12), math.exp(-10))),
    ("synthetic", ella_cell(4, math.exp(-3), math.exp(-5), math.exp(-5))),
]


def curves(tasks, orderer, cell):
    runs = simulate(tasks, ELLA, orderer, Scenario(), [cell], 0, "tuning", range(SPLITS), range(REPEATS))
    return np.array([run.curve for *_, run in runs]).reshape(SPLITS, REPEATS, -1).mean(axis=1)


def average(random, curve):
    """The average saving, and its bootstrap samples."""
    point = savings(random.mean(axis=0), curve.mean(axis=0)).saving.mean()
    return point, savings(resample(random), resample(curve)).saving.mean(axis=1)


def compare(title, tasks, cell, rivals):
    random = curves(tasks, load("random"), cell)
    point, samples = average(random, curves(tasks, load("lookahead"), cell))
    print(f"{title}, {params_text(cell)}: Random goes from {random[:, 0].mean():.3f} to {random[:, -1].mean():.3f}")
    print("  lookahead saves {:.0f} [{:.0f}, {:.0f}]".format(point, *interval(samples, SPLITS)))
    for rival in rivals:
        other, others = average(random, curves(tasks, rival, cell))
        low, high = interval(others - samples, SPLITS)
        print(f"  {rival.name:22} {other - point:+.0f} [{low:+.0f}, {high:+.0f}] points", flush=True)


def main():
    for name, cell in CASES:
        compare(name, to.load_dataset(name), cell, [load("oracle")])
    samples = [load(f"lookahead[sample={size}]") for size in (250, 30, 10)]
    compare("synthetic, with a pool of 250", synthetic(500), CASES[-1][1], samples)


if __name__ == "__main__":
    main()
