"""CPU time of one run of each orderer, beside the plain version in tests/plain.py. Run: make bench

Both start from the same cached fits, learn the whole pool, and score the held-out tasks after each step.
A plain run is stopped after PATIENCE seconds, and the steps that it made are compared. Arguments name orderers.
"""

import math
import sys
import time

import numpy as np
from threadpoolctl import threadpool_limits

import taskorder as to
from taskorder.core.seeds import stream
from taskorder.data.splits import split_tasks
from taskorder.experiment.prepared_split import PreparedSplit
from taskorder.experiment.scenario import Scenario
from taskorder.experiment.transfer import run
from taskorder.orderers.registry import load
from tests import plain
from tests.support import ELLA, ella_cell, toy

E = math.exp
PATIENCE = 12
ORDERERS = ["random", "infomax", "diversity", "diversity_pp", "qr", "minimal_loss", "minimal_loss_pool", "lookahead"]
CASES = [
    ("land_mine", ella_cell(2, E(-5), E(-12), E(-10)), ORDERERS),
    ("london_schools", ella_cell(3, E(1), 1.0, E(-5)), ORDERERS),
    ("computer_survey", ella_cell(3, E(1), 1.0, E(-5)), ORDERERS),
    ("generated, 21 tasks of 100 features", ella_cell(3, E(1), E(-5), E(-5)), ORDERERS),
    ("london_schools", ella_cell(10, E(1), 1.0, E(-5)), ["infomax"]),
]


def plain_run(name, split, fits, cell, pool, scored):
    def fresh(step):
        return stream(0, "basis", step).standard_normal((cell["k"], len(fits[0][0]))).T

    learner, rng, waiting, curve = plain.Plain(cell, fresh(0), fits), stream(0), list(pool), []
    if name == "qr":
        rows = [split.train[t] for t in pool]
        fixed = {
            t: plain.qr(rows, task, (len(task) + 1) // 2, split.problem.loss)
            for t, task in zip(pool, rows, strict=True)
        }
    start = time.process_time()
    while waiting and time.process_time() - start < PATIENCE:
        if name in ("random", "qr"):
            scores = rng.random(len(waiting)) if name == "random" else [fixed[t] for t in waiting]
        else:
            scores = getattr(learner, name)(waiting)
        pick = rng.choice(len(waiting), p=scores / sum(scores)) if name == "diversity_pp" else np.argmax(scores)
        learner.learn(waiting.pop(pick), fresh(len(curve) + 1))
        curve.append(
            np.mean([plain.score(learner.L @ learner.code(t), split.test[t], split.problem.loss) for t in scored])
        )
    return list(learner.learned), curve


def timed(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def main():
    print("| Data | k | Orderer | taskorder | Plain | Ratio |\n|---|--:|---|--:|--:|--:|")
    agree = True
    for data, cell, orderers in CASES:
        try:
            tasks = toy("logistic", 21, 100, 690) if data.startswith("generated") else to.load_dataset(data)
        except to.TaskOrderError as error:
            print(error, file=sys.stderr)
            continue
        split = split_tasks(tasks, (0,), scale=False)
        stage, fits = (
            PreparedSplit(split, Scenario()),
            [plain.fit(t, split.problem.loss, cell["ridge"]) for t in split.train],
        )
        for name in (name for name in orderers if name in (sys.argv[1:] or orderers)):
            trials = [timed(run, stage, ELLA, load(name), cell, (0,), stream(0)) for _ in range(9)]
            ours, fast = trials[0][0], np.median([seconds for _, seconds in trials])
            (order, curve), slow = timed(plain_run, name, split, fits, cell, *stage.draw(stream(0, "pool")))
            steps = len(order)
            same = order == list(ours.order[:steps]) and np.allclose(curve, ours.curve[:steps], atol=1e-5)
            agree &= same
            ratio = f"{slow / fast:.0f}" if steps == len(ours.order) else f"over {slow / fast:.0f} ({steps} steps)"
            ratio += "" if same else " (the answers differ)"
            print(f"| {data} | {cell['k']} | {name} | {1000 * fast:.1f} ms | {slow:.2f} s | {ratio} |", flush=True)
    return 0 if agree else 1


if __name__ == "__main__":
    with threadpool_limits(1):
        sys.exit(main())
