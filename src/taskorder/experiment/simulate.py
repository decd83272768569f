"""Runs of the benchmark. A run's numbers depend on its identity alone, never on what runs beside it."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import product

import numpy as np

from taskorder.core.errors import TaskOrderError
from taskorder.core.limits import check_size
from taskorder.core.params import Params, params_text
from taskorder.core.seeds import Key, stream
from taskorder.core.tasks import TaskSet, present_first
from taskorder.data.regrouping import Classes
from taskorder.experiment import retention, transfer
from taskorder.experiment.prepared_split import PreparedSplit, Preparer
from taskorder.experiment.runs import Run, Simulated
from taskorder.experiment.scenario import CHECKED, Scenario
from taskorder.learners.base.learner import Learner
from taskorder.orderers import RANDOM
from taskorder.orderers.base import Orderer


def check_suitable(
    tasks: TaskSet, learner: Learner, orderer: Orderer, scenario: Scenario, param_grid: Sequence[Params]
) -> None:
    """Refuse, before any work, what cannot be simulated."""
    check_size(len(tasks), tasks._width, retention=scenario.retention)
    for params in param_grid:
        learner.check(params, len(tasks), tasks._width)
    pinned = len(present_first(tasks.first, tasks.names))
    if (pool := scenario.pool_size(len(tasks), pinned) - pinned) < 2:
        raise TaskOrderError(
            f"Too few tasks: out of {len(tasks) - pinned}, the pool gets {pool}, and an order needs 2. "
            "Bring more tasks, or lower 'held_out'."
        )
    orderer.check([] if tasks.dealt else tasks.names)
    if orderer.moves_classes:
        Classes.of(tasks).require_movable(scenario.retention)


def simulate(
    tasks: TaskSet,
    learner: Learner,
    orderer: Orderer,
    scenario: Scenario,
    param_grid: Sequence[Params],
    seed: int,
    purpose: str,
    splits: Iterable[int],
    repeats: Sequence[int],
    last_only: bool = False,
    budget: int = 0,
    prepare: Preparer = PreparedSplit.of,
    draws: int = 1,
) -> Iterator[Simulated]:
    """Yield every run of a block, with its setting, split and repeat.

    The purpose "tuning" has splits of its own. "spread" takes the splits of "final", but keeps the
    pool and the learner's draws of the first repeat, so that only the order varies. Under retention,
    "landscape" and "joint" take the splits and the draws of "final", and no orderer. The landscape's orders are those
    that a `budget` of task trainings allows, and are the same for every repeat and learner.

    With several `draws`, that many consecutive repeats take the same pool, each in an order of its own.
    """
    is_judged = purpose == "final" and orderer.traits.role in ("ranked", "baseline") and not last_only
    for number in splits:
        key = (seed, "tuning" if purpose == "tuning" else "final", number)
        split = prepare(tasks, key, scenario)
        # Only Random's scores on single tasks are looked at.
        by_task = {"chance": split.chance} if purpose == "final" and orderer.name == RANDOM else {"served": None}
        for params, repeat in product(param_grid, repeats):
            pool, order = divmod(repeat, draws)
            # All orderers share the pool and the learner's draws, and each has a generator of its own.
            draw = (*key, "repeat", 0 if purpose == "spread" else pool)
            try:
                if purpose == "landscape":
                    orders = retention.landscape_orders(len(tasks), budget, stream(*key, "landscape"), split.first)
                    runs = list(retention.landscape(split, learner, params, draw, orders))
                elif purpose == "joint":
                    runs = [retention.joint(split, learner, params, draw)]
                else:
                    rng = stream(*key, "order", repeat, orderer.name)
                    is_checked = is_judged and pool < CHECKED and order < CHECKED
                    runs = [_ordered_run(split, learner, orderer, params, draw, rng, last_only, is_checked)]
            except TaskOrderError as error:
                where = f"{learner.name}, {purpose} split {number}; {params_text(params)}"
                raise TaskOrderError(f"{error} ({where})") from error
            yield from (Simulated(params, number, repeat, run._replace(**by_task)) for run in runs)


def _ordered_run(
    split: PreparedSplit,
    learner: Learner,
    orderer: Orderer,
    params: Params,
    draw: Key,
    rng: np.random.Generator,
    last_only: bool,
    is_checked: bool,
) -> Run:
    """Return the run in an orderer's order. If it `is_checked`, the order is learned again from the other rows."""
    protocol = retention if split.scenario.retention else transfer
    if orderer.moves_classes:
        split, settled, spent = retention.with_classes_moved(split, learner, orderer, params, draw, rng)
        run = protocol.run(split, learner, settled, params, draw, rng, last_only)._replace(trainings=spent)
    else:
        run = protocol.run(split, learner, orderer, params, draw, rng, last_only)
    if is_checked:
        with suppress(TaskOrderError):  # the run stands, and the verdict says that it is unchecked
            start = time.process_time()
            again = protocol.on_other_rows(split, learner, orderer, params, draw, run.order)
            run = run._replace(other_rows=again, check_seconds=time.process_time() - start)
    return run
