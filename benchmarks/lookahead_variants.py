"""Other ways to score a trial basis, against `lookahead`, on the built-in data sets alone."""

import math

import numpy as np

import taskorder as to
from taskorder.analysis.intervals import interval, resample
from taskorder.analysis.savings import savings
from taskorder.arrays import with_bias
from taskorder.cells import cell_text
from taskorder.data.builtin import synthetic
from taskorder.experiment.scenario import Scenario
from taskorder.experiment.simulate import simulate
from taskorder.learners.coding import best_codes
from taskorder.learners.fits import fit_tasks, row_loss
from taskorder.orderers.contract import Orderer
from taskorder.orderers.registry import load
from tests.support import ELLA, ella_cell

SPLITS, REPEATS = 10, 4
CASES = [
    ("digit_pairs", ella_cell(10, math.exp(-3), math.exp(-12), math.exp(-10))),
    ("digit_pairs", ella_cell(4, math.exp(-3), math.exp(-12), math.exp(-10))),
    ("synthetic", ella_cell(10, math.exp(-3), math.exp(-5), math.exp(-5))),
    ("synthetic", ella_cell(4, math.exp(-3), math.exp(-5), math.exp(-5))),
]


class CrossValidated:
    """Code each task on half of its training rows, take the true loss on the other half, and swap."""

    halves = None

    def scores(self, view):
        learner = view.learner._engine
        if self.halves is None:
            self.halves = [[view.tasks[task][start::2] for task in view.received] for start in (0, 1)]
            self.fits = [fit_tasks(half, learner.loss, learner.ridge) for half in self.halves]
        bases, total = np.ascontiguousarray(view.learner.what_if(view.candidates).bases.swapaxes(1, 2)), 0
        for fits, other in zip(self.fits, self.halves[::-1], strict=True):
            weights = best_codes(bases, fits.D, fits.D_theta, view.received.copy(), learner.mu) @ bases
            for i, rows in enumerate(other):
                total += row_loss(weights[:, i] @ with_bias(rows.X).T, rows.y, learner.loss).mean(axis=1)
        return -total


def no_credit_for_itself(view):
    """The candidate keeps its present loss, so that only its help to other tasks counts."""
    learner, tried = view.learner, view.candidates
    loss = learner.best_loss(learner.what_if(tried).bases, view.received)
    loss[np.arange(len(tried)), tried] = learner.best_loss(learner.basis[None], tried)[0]
    return -loss.mean(axis=1)


def relative_loss(view):
    """Each task's loss as a share of its loss with no basis, so that all tasks weigh the same."""
    learner, bases = view.learner, view.learner.what_if(view.candidates).bases
    return -(learner.best_loss(bases, view.received) / learner.best_loss(0 * bases[:1], view.received)).mean(axis=1)


def no_basis_penalty(view):
    return -view.learner.best_loss(view.learner.what_if(view.candidates).bases, view.received).mean(axis=1)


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
    print(f"{title}, {cell_text(cell)}: Random goes from {random[:, 0].mean():.3f} to {random[:, -1].mean():.3f}")
    print("  lookahead saves {:.0f} [{:.0f}, {:.0f}]".format(point, *interval(samples, SPLITS)))
    for rival in rivals:
        other, others = average(random, curves(tasks, rival, cell))
        low, high = interval(others - samples, SPLITS)
        print(f"  {rival.name:22} {other - point:+.0f} [{low:+.0f}, {high:+.0f}] points", flush=True)


def main():
    ideas = [Orderer(v.__name__, v) for v in (CrossValidated, no_credit_for_itself, relative_loss, no_basis_penalty)]
    for name, cell in CASES:
        compare(name, to.load_dataset(name), cell, [*ideas, load("oracle")])
    samples = [load(f"lookahead[sample={size}]") for size in (250, 30, 10)]
    compare("synthetic, with a pool of 250", synthetic(500), CASES[-1][1], samples)


if __name__ == "__main__":
    main()
