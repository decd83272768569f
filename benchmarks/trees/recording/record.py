"""Fine-tune a pretrained model in every order of five tasks, under two seeds, and record every score.

Each family gets one deal, and further deals while they fit into its SECONDS. The scores are written to
OUT/FAMILY_FIRSTDEAL.parquet after each deal. The column `plan` says how a checkpoint was made:

sequence  It was trained on the prefix in `trained`. An empty prefix is the pretrained model.
merge     It is the mean of the single-task checkpoints. Where `trained` is a>b, b weighs 1/2 and a 1/4.
mixed     It was trained on the rows of all tasks mixed, for as many steps as one order takes.
replay    It was trained in a random order, and one row of each batch came from the earlier tasks.

python -m benchmarks.trees.recording.record PACK OUT FAMILY:SECONDS... [--rate RATE] [--first-deal 0]
"""

import time
from itertools import count, permutations
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from benchmarks.trees.recording.device import STACK_SIZE, TASK_COUNT
from benchmarks.trees.recording.families import FAMILIES, command_parser, load_for_training
from benchmarks.trees.recording.model import Checkpoint, Model
from benchmarks.trees.recording.runs import ORDER_SEPARATOR, SEEDS, Order, Run, ScoreTable, in_order
from benchmarks.trees.recording.tasks import Task, draw_batches, training_rows
from benchmarks.trees.recording.training import SCORE_NAMES, checkpoint_at, score, stacked, train

TUNING_DEAL = 999
TUNING_TOLERANCE = 0.01

LAST_TASK_SHARE = 0.5
SECOND_LAST_TASK_SHARE = 0.25
OTHER_TASK_SHARE = 0.25 / 3

Level = dict[tuple[int, Order], Checkpoint]
"""The checkpoints of all prefixes of one length, by seed and prefix."""


class Recorder:
    """Trains and scores all plans on the tasks of one deal."""

    def __init__(self, model: Model, tasks: list[Task], rate: float) -> None:
        self.model = model
        self.tasks = tasks
        self.rate = rate
        self.table = ScoreTable(model, tasks)

    def record(self, rng: np.random.Generator) -> pd.DataFrame:
        """Return the scores of all plans. The generator draws the orders and the rows that are replayed."""
        level: Level = {(seed, ()): self.model.start(seed) for seed in SEEDS}
        starts = [Run("sequence", seed, ()) for seed in SEEDS]
        self.table.add(starts, stacked(list(level.values())), learned=[[] for _ in starts])
        for length in range(1, TASK_COUNT + 1):
            level = self._record_level(level, length)
            if length == 1:
                self._record_merges(level)
        self._record_mixed_and_replay(rng)
        return self.table.frame()

    def _record_level(self, parents: Level, length: int) -> Level:
        """Train and score all prefixes of one length. Return the checkpoints that longer prefixes go on from."""
        prefixes = list(permutations(range(TASK_COUNT), length))
        all_runs = [Run("sequence", seed, prefix) for seed in SEEDS for prefix in prefixes]
        level: Level = {}
        for first in range(0, len(all_runs), STACK_SIZE):
            runs = all_runs[first : first + STACK_SIZE]
            learned = [in_order(self.tasks, run.order) for run in runs]
            batches = [draw_batches(self.tasks[run.order[-1]].train, run.seed, self.model.steps) for run in runs]
            stack = stacked([parents[run.seed, run.order[:-1]] for run in runs])
            stack = train(self.model, stack, batches, learned, self.rate)
            self.table.add(runs, stack, learned)
            if length < TASK_COUNT:
                for index, run in enumerate(runs):
                    level[run.seed, run.order] = checkpoint_at(stack, index)
        return level

    def _record_merges(self, single_tasks: Level) -> None:
        """Score the plain mean of the single-task checkpoints, and the means that favor a pair of tasks."""
        runs = [Run("merge", seed, ()) for seed in SEEDS]
        runs += [Run("merge", SEEDS[0], pair) for pair in permutations(range(TASK_COUNT), 2)]
        runs = runs[:STACK_SIZE]
        self.table.add(runs, stacked([_merged(single_tasks, run) for run in runs]))

    def _record_mixed_and_replay(self, rng: np.random.Generator) -> None:
        """Train and score one stack: the mixed runs, and as many random orders with replay as fill it."""
        runs = [Run("mixed", seed, ()) for seed in SEEDS]
        for _ in range(STACK_SIZE // len(SEEDS) - 1):
            order = tuple(rng.permutation(TASK_COUNT))
            runs += [Run("replay", seed, order) for seed in SEEDS]
        stack = stacked([self.model.start(run.seed) for run in runs])
        for position in range(TASK_COUNT):
            batches = []
            learned = []
            for run in runs:
                if run.plan == "mixed":
                    batches.append(self._mixed_batches(run, position))
                    learned.append(self.tasks)
                else:
                    batches.append(self._replay_batches(run, position, rng))
                    learned.append(in_order(self.tasks, run.order[: position + 1]))
            stack = train(self.model, stack, batches, learned, self.rate)
        self.table.add(runs, stack)

    def _mixed_batches(self, run: Run, position: int) -> np.ndarray:
        """Return one training's part of the batches that mix all tasks."""
        batches = draw_batches(training_rows(self.tasks), run.seed, TASK_COUNT * self.model.steps)
        return batches[position::TASK_COUNT]

    def _replay_batches(self, run: Run, position: int, rng: np.random.Generator) -> np.ndarray:
        """Return the batches of the task at this position, each with one row from the earlier tasks."""
        batches = draw_batches(self.tasks[run.order[position]].train, run.seed, self.model.steps)
        if position > 0:
            earlier_rows = training_rows(in_order(self.tasks, run.order[:position]))
            batches[:, 0] = rng.choice(earlier_rows, len(batches))
        return batches


def _merged(single_tasks: Level, run: Run) -> Checkpoint:
    """Return the weighted mean of the single-task checkpoints of a run's seed."""
    shares = [1 / TASK_COUNT] * TASK_COUNT
    if run.order:
        second_last, last = run.order
        shares = [OTHER_TASK_SHARE] * TASK_COUNT
        shares[second_last] = SECOND_LAST_TASK_SHARE
        shares[last] = LAST_TASK_SHARE
    checkpoints = [single_tasks[run.seed, (task,)] for task in range(TASK_COUNT)]
    merged = []
    for by_task in zip(*checkpoints, strict=True):
        merged.append(sum(share * parameter for share, parameter in zip(shares, by_task, strict=True)))
    return merged


def tune(model: Model) -> float:
    """Return the lowest learning rate under which single tasks are learned almost as well as under the best."""
    tasks = model.deal(np.random.default_rng(TUNING_DEAL), TASK_COUNT)
    learned = [[task] for task in tasks]
    batches = [draw_batches(task.train, SEEDS[0], model.steps) for task in tasks]
    accuracies = {}
    for rate in model.rates:
        stack = train(model, stacked([model.start(SEEDS[0])]), batches, learned, rate)
        scores = score(model, stack, tasks, learned)
        accuracies[rate] = scores[..., SCORE_NAMES.index("validation")].diagonal()
    rounded = {rate: by_task.round(2).tolist() for rate, by_task in accuracies.items()}
    print([task.name for task in tasks], rounded, flush=True)
    best = max(by_task.mean() for by_task in accuracies.values())
    return next(rate for rate in model.rates if accuracies[rate].mean() > best - TUNING_TOLERANCE)


def summary(scores: pd.DataFrame) -> str:
    """Return a line on a deal: the test scores of whole orders, their correlation between seeds, and other plans."""
    is_sequence = scores.plan == "sequence"
    is_whole = scores.trained.str.count(ORDER_SEPARATOR) == TASK_COUNT - 1
    by_seed = scores[is_sequence & is_whole].pivot_table("test", "trained", "seed")
    finals = by_seed.to_numpy()
    correlation = by_seed[SEEDS[0]].corr(by_seed[SEEDS[1]])
    other_plans = scores[~is_sequence].groupby("plan").test.mean().round(3).to_dict()
    return f"mean {finals.mean():.3f} from {finals.min():.3f} to {finals.max():.3f} r {correlation:.2f} {other_plans}"


def record_family(family: str, seconds: float, pack: Path, out: Path, rate: float | None, first_deal: int) -> None:
    """Record one deal after another, until the next would end after so many seconds."""
    began = time.time()
    model = load_for_training(family, pack)
    if not rate:
        rate = tune(model)
    frames = []
    for deal in count(first_deal):
        deal_began = time.time()
        rng = np.random.default_rng(deal)
        scores = Recorder(model, model.deal(rng, TASK_COUNT), rate).record(rng)
        frames.append(scores.assign(deal=deal, rate=rate))
        pd.concat(frames).to_parquet(out / f"{family}_{first_deal}.parquet")
        took = time.time() - deal_began
        elapsed = time.time() - began
        print(f"{family} {deal} {took:.0f}s at {elapsed:.0f}: {summary(scores)}", flush=True)
        if elapsed + took > seconds:
            return


def main() -> None:
    parser = command_parser(__doc__, FAMILIES, seconds=float)
    parser.add_argument("--rate", type=float, help="the learning rate (default: tuned on single tasks)")
    parser.add_argument("--first-deal", type=int, default=0, help="the number of the first deal (default: 0)")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    for family, seconds in arguments.requests:
        record_family(family, seconds, arguments.pack, arguments.out, arguments.rate, arguments.first_deal)
        torch.cuda.empty_cache()


if __name__ == "__main__":
    main()
