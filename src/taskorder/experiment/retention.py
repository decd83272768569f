"""The retention protocol: every task is learned, and all are scored after each step.

`draw` names the learner's stream, which all orderers, the landscape and joint training share.
"""

from collections.abc import Iterator, Sequence
from itertools import permutations

import numpy as np

from taskorder.analysis.matrices import learned_means
from taskorder.arrays import Floats, Ints
from taskorder.cells import Cell
from taskorder.counts import orders_within
from taskorder.errors import TaskOrderError
from taskorder.experiment.loop import learn_in_order
from taskorder.experiment.runs import Run
from taskorder.experiment.stage import Stage
from taskorder.learners.contract import Learner
from taskorder.learners.engine import Engine
from taskorder.learners.prefixes import Order, learn_orders
from taskorder.orderers.contract import Orderer
from taskorder.seeds import Key, stream

RANDOM_TRAININGS = 50
"""For the orders that stand for Random, where there is no landscape."""


def run(
    stage: Stage,
    learner: Learner,
    orderer: Orderer,
    cell: Cell,
    draw: Key,
    rng: np.random.Generator,
    last_only: bool = False,
) -> Run:
    pool, engine = stage.draw(stream(*draw, "pool"))[0], learner.start(cell, stage.problem, (*draw, "basis"))

    def scores(engine: Engine) -> Floats:
        return _scores(engine, stage, pool)

    def peek(candidates: Ints) -> Floats:
        twins = (engine.after(task) for task in candidates[:, None])
        return np.array([scores(twin)[list(twin.learned)].mean() for twin in twins])

    order, rows = [], [] if last_only else [scores(engine)]
    for task, _ in learn_in_order(engine, stage.arrivals(engine, pool), orderer.peeking(peek).start(), rng, None):
        order.append(task)
        if not last_only or len(order) == len(pool):
            rows.append(scores(engine))
    zero_codes = engine.zero_codes(stage.batch(engine, pool))
    if last_only:
        return Run(pool[order], rows[0].mean(keepdims=True), zero_codes)
    found = _recorded(stage, pool[order], np.array(rows)[:, order])
    found = found._replace(served=stage.by_position(pool[order], np.array(rows)[1:, order].diagonal()))
    return found._replace(zero_codes=zero_codes, labels=engine.labels_used(), trainings=engine.tally.trainings)


def on_other_rows(stage: Stage, learner: Learner, orderer: Orderer, cell: Cell, draw: Key, order: Ints) -> float:
    """What the order retains when training and test rows change places. Random, which is noisy, has several orders."""
    orders = [tuple(order.tolist())]
    if orderer.traits.role == "baseline":
        orders = landscape_orders(len(order), RANDOM_TRAININGS, stream(*draw, "other rows"))
    tasks, root = _received(stage.swapped, learner, cell, draw)
    ends = (engine for prefix, engine in learn_orders({(): root}, orders) if len(prefix) == len(order))
    return float(np.mean([_scores(engine, stage.swapped, tasks).mean() for engine in ends]))


def landscape_orders(tasks: int, budget: int, rng: np.random.Generator) -> list[Order]:
    """Every order, or as many different ones as a budget of task trainings allows."""
    count, every = orders_within(tasks, budget)
    if every:
        return list(permutations(range(tasks)))
    orders: dict[Order, None] = {}
    while len(orders) < count:
        orders[tuple(rng.permutation(tasks).tolist())] = None
    return list(orders)


def landscape(stage: Stage, learner: Learner, cell: Cell, draw: Key, orders: Sequence[Order]) -> Iterator[Run]:
    """The run that `run` would give for each of these orders."""
    tasks, root = _received(stage, learner, cell, draw)
    rows: dict[Order, Floats] = {(): _scores(root, stage, tasks)}
    rows |= {prefix: _scores(engine, stage, tasks) for prefix, engine in learn_orders({(): root}, orders)}
    for number, order in enumerate(orders):
        matrix = np.array([rows[order[:length]] for length in range(len(order) + 1)])[:, order]
        yield _recorded(stage, np.array(order), matrix)._replace(number=number)


def joint(stage: Stage, learner: Learner, cell: Cell, draw: Key) -> Run:
    """All tasks at once, as a curve of one step."""
    tasks, engine = _received(stage, learner, cell, draw)
    engine.learn_jointly(tasks)
    return Run(tasks, _scores(engine, stage, tasks).mean(keepdims=True))


def _received(stage: Stage, learner: Learner, cell: Cell, draw: Key) -> tuple[Ints, Engine]:
    tasks, engine = np.arange(len(stage.train)), learner.start(cell, stage.problem, (*draw, "basis"))
    engine.receive(tasks, stage.batch(engine, tasks))
    return tasks, engine


def _scores(engine: Engine, stage: Stage, pool: Ints) -> Floats:
    """Of every task, by its number in the pool."""
    scores = engine.present_scores(np.arange(len(pool)), pool, stage.metric)
    if not np.isfinite(scores[list(engine.learned)]).all():
        raise TaskOrderError("A test score is non-finite. Scale the data, or raise the penalties.")
    return scores


def _recorded(stage: Stage, order: Ints, matrix: Floats) -> Run:
    return Run(order, learned_means(matrix), matrix=matrix, names=[stage.train[task].name for task in order.tolist()])
