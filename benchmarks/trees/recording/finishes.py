"""Record what replay, averaging the checkpoints of one run, and a short last review are worth.

The deals are those of the command `record`, and only final scores are kept. They are written to
OUT/finishes_FAMILY.parquet, which is named after the first family. The column `plan` holds a way to train:
`sequence`, replay at two shares, or a `running mean` of the weights after each task. A finish may follow:

averaged  The checkpoint is the mean of the run's five checkpoints.
reviewed  The last checkpoint is trained for a quarter of a training, on 5% of the rows of all tasks.

python -m benchmarks.trees.recording.finishes PACK OUT FAMILY:RATE:FIRST_DEAL:DEALS...
"""

import numpy as np
import pandas as pd
import torch

from benchmarks.trees.recording.device import BATCH_SIZE, HAS_GPU, STACK_SIZE, TASK_COUNT
from benchmarks.trees.recording.families import FAMILIES, command_parser, load_for_training
from benchmarks.trees.recording.model import Model, Stack
from benchmarks.trees.recording.runs import SEEDS, Run, ScoreTable, in_order
from benchmarks.trees.recording.tasks import Task, draw_batches, training_rows
from benchmarks.trees.recording.training import stacked, train

REPLAYED_ROWS = {"sequence": 0, "replay 6%": 1, "replay 25%": 4, "running mean": 0}
"""By plan, the rows of each batch that come from earlier tasks."""
PLANS = list(REPLAYED_ROWS) if HAS_GPU else ["replay 6%", "running mean"]
"""The plans share a stack equally, and the running mean must come last."""
RUNS_PER_PLAN = STACK_SIZE // len(PLANS)
RUNNING_MEANS = slice(STACK_SIZE - RUNS_PER_PLAN, STACK_SIZE)
RANDOM_ORDERS = 5

ROWS_PER_REVIEWED_ROW = 20
STEPS_PER_REVIEW_STEP = 4


def record_finishes(model: Model, tasks: list[Task], rate: float, rng: np.random.Generator) -> pd.DataFrame:
    """Return the final scores of each plan on one deal: as it ends, averaged, and reviewed."""
    runs = _draw_runs(rng)
    stack = stacked([model.start(run.seed) for run in runs])
    totals = [torch.zeros_like(parameter) for parameter in stack]
    for position in range(TASK_COUNT):
        batches = [_batches(tasks, run, position, model.steps, rng) for run in runs]
        learned = [in_order(tasks, run.order[: position + 1]) for run in runs]
        earlier_means = [parameter[RUNNING_MEANS].clone() for parameter in stack]
        stack = train(model, stack, batches, learned, rate)
        for parameter, earlier_mean, total in zip(stack, earlier_means, totals, strict=True):
            parameter[RUNNING_MEANS] = (position * earlier_mean + parameter[RUNNING_MEANS]) / (position + 1)
            total += parameter

    table = ScoreTable(model, tasks)
    table.add(runs, stack)
    table.add(_with_finish(runs, "averaged"), [total / TASK_COUNT for total in totals])
    table.add(_with_finish(runs, "reviewed"), _review(model, tasks, runs, stack, rate))
    return table.frame()


def _draw_runs(rng: np.random.Generator) -> list[Run]:
    """Return the runs of one stack. All plans get the same random orders and seeds."""
    orders = [tuple(rng.permutation(TASK_COUNT)) for _ in range(RANDOM_ORDERS)]
    runs = []
    for plan in PLANS:
        of_plan = [Run(plan, seed, order) for order in orders for seed in SEEDS]
        runs += of_plan[:RUNS_PER_PLAN]
    return runs


def _batches(tasks: list[Task], run: Run, position: int, steps: int, rng: np.random.Generator) -> np.ndarray:
    """Return the batches of the task at this position, with the rows that the run's plan replays."""
    batches = draw_batches(tasks[run.order[position]].train, run.seed, steps)
    if position > 0:
        replayed = REPLAYED_ROWS[run.plan]
        earlier_rows = training_rows(in_order(tasks, run.order[:position]))
        batches[:, :replayed] = rng.choice(earlier_rows, (steps, replayed))
    return batches


def _review(model: Model, tasks: list[Task], runs: list[Run], stack: Stack, rate: float) -> Stack:
    """Train a stack in place on a few rows of every task, and return it."""
    rows_per_task = max(1, model.steps * BATCH_SIZE // ROWS_PER_REVIEWED_ROW)
    rows = np.concatenate([task.train[:rows_per_task] for task in tasks])
    steps = max(1, model.steps // STEPS_PER_REVIEW_STEP)
    batches = [draw_batches(rows, run.seed, steps) for run in runs]
    return train(model, stack, batches, [tasks] * len(runs), rate)


def _with_finish(runs: list[Run], finish: str) -> list[Run]:
    return [run._replace(plan=f"{run.plan}, {finish}") for run in runs]


def main() -> None:
    parser = command_parser(__doc__, FAMILIES, rate=float, first_deal=int, deals=int)
    arguments = parser.parse_args()
    if any(deals == 0 for *_, deals in arguments.requests):
        parser.error("DEALS must be at least 1.")
    arguments.out.mkdir(parents=True, exist_ok=True)
    first_family = arguments.requests[0][0]
    frames = []
    for family, rate, first_deal, deals in arguments.requests:
        model = load_for_training(family, arguments.pack)
        for deal in range(first_deal, first_deal + deals):
            rng = np.random.default_rng(deal)
            scores = record_finishes(model, model.deal(rng, TASK_COUNT), rate, rng)
            frames.append(scores.assign(family=family, deal=deal))
            pd.concat(frames).to_parquet(arguments.out / f"finishes_{first_family}.parquet")
    percentages = 100 * pd.concat(frames).pivot_table("test", "plan", "family")
    print(percentages.round(1).to_string())


if __name__ == "__main__":
    main()
