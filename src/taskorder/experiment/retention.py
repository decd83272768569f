"""The retention protocol: every task is learned, and all are scored after each step.

`draw` names the learner's stream, which all orderers, the landscape and joint training share.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from taskorder.core.arrays import Floats, Ints
from taskorder.core.errors import TaskOrderError
from taskorder.core.params import Params
from taskorder.core.seeds import Key, stream
from taskorder.data.regrouping import Regrouping
from taskorder.data.splits import Split
from taskorder.experiment.loop import learn_in_order
from taskorder.experiment.prepared_split import PreparedSplit
from taskorder.experiment.runs import Run
from taskorder.experiment.scenario import RANDOM_TRAININGS
from taskorder.learners.base.learner import Learner
from taskorder.learners.base.prefix_tree import Order, PrefixTree, every_order, orders_within
from taskorder.learners.base.roles import RetentionEngine
from taskorder.learners.base.trainer import EngineTrainer
from taskorder.orderers.base import Orderer


def run(
    split: PreparedSplit,
    learner: Learner,
    orderer: Orderer,
    params: Params,
    draw: Key,
    rng: np.random.Generator,
    last_only: bool = False,
) -> Run:
    pool, engine = split.draw(stream(*draw, "pool"))[0], learner.start(params, split.problem, (*draw, "basis"))

    def scores(engine: RetentionEngine) -> Floats:
        return _finite(engine.present_scores(np.arange(len(pool)), pool, split.evaluator), engine)

    def peek(candidates: Ints) -> Floats:
        clones = (engine.after(task) for task in candidates[:, None])
        return np.array([scores(clone)[list(clone.learned)].mean() for clone in clones])

    order, rows = [], [] if last_only else [scores(engine)]
    for task, _ in learn_in_order(engine, split.arrivals(engine, pool), orderer.peeking(peek).start(), rng, None):
        order.append(task)
        if not last_only or len(order) == len(pool):
            rows.append(scores(engine))
    zero_codes = engine.zero_codes(split.batch(engine, pool))
    if last_only:
        return Run(pool[order], rows[0].mean(keepdims=True), zero_codes)
    found = _recorded(split, pool[order], np.array(rows)[:, order])
    found = found._replace(served=split.by_position(pool[order], np.array(rows)[1:, order].diagonal()))
    return found._replace(zero_codes=zero_codes, labels=engine.labels_used(), trainings=engine.for_orderer.trainings)


def with_classes_moved(
    split: PreparedSplit, learner: Learner, orderer: Orderer, params: Params, draw: Key, rng: np.random.Generator
) -> tuple[PreparedSplit, Orderer, int]:
    """The split in the tasks that the orderer makes, an orderer that takes those in turn, and its trainings."""
    rows, engine = split.rows, learner.start(params, split.problem, (*draw, "basis"))
    groups = Regrouping(rows.classes, rows.problem, train=rows.train, test=rows.test)
    order = orderer.class_order(groups, engine, rng)
    train, test = ([groups.task(task, part) for task in order] for part in ("train", "test"))
    moved = PreparedSplit(Split(train, test, groups.problem, rows.unit), split.scenario)
    return moved, orderer.settled([task.name for task in train]), engine.for_orderer.trainings


def on_other_rows(
    split: PreparedSplit, learner: Learner, orderer: Orderer, params: Params, draw: Key, order: Ints
) -> float:
    """What the order retains when training and test rows change places. Random, which is noisy, has several orders."""
    orders = [tuple(order.tolist())]
    if orderer.traits.role == "baseline":
        orders = landscape_orders(len(order), RANDOM_TRAININGS, stream(*draw, "other rows"), split.first)
    trainer = _trainer(split.swapped, learner, params, draw)
    ends = (engine for prefix, engine in PrefixTree(trainer).train(orders) if len(prefix) == len(order))
    return float(np.mean([_scores(trainer, engine).mean() for engine in ends]))


def landscape_orders(tasks: int, budget: int, rng: np.random.Generator, first: Order = ()) -> list[Order]:
    """Every order, or as many different ones as a budget of task trainings allows."""
    count, every = orders_within(tasks, budget, len(first))
    if every:
        return every_order(range(tasks), first)
    orders: dict[Order, None] = {}
    while len(orders) < count:
        orders[first + tuple(task for task in rng.permutation(tasks).tolist() if task not in first)] = None
    return list(orders)


def landscape(
    split: PreparedSplit, learner: Learner, params: Params, draw: Key, orders: Sequence[Order]
) -> Iterator[Run]:
    """The run that `run` would give for each of these orders."""
    trainer = _trainer(split, learner, params, draw)
    rows: dict[Order, Floats] = {(): _scores(trainer, trainer.start)}
    rows |= {prefix: _scores(trainer, engine) for prefix, engine in PrefixTree(trainer).train(orders)}
    for number, order in enumerate(orders):
        matrix = np.array([rows[order[:length]] for length in range(len(order) + 1)])[:, order]
        yield _recorded(split, np.array(order), matrix)._replace(number=number)


def joint(split: PreparedSplit, learner: Learner, params: Params, draw: Key) -> Run:
    """All tasks at once, as a curve of one step."""
    trainer = _trainer(split, learner, params, draw)
    trainer.start.learn_jointly(trainer.tasks)
    return Run(trainer.tasks, _scores(trainer, trainer.start).mean(keepdims=True))


def _trainer(split: PreparedSplit, learner: Learner, params: Params, draw: Key) -> EngineTrainer:
    tasks, engine = np.arange(len(split.train)), learner.start(params, split.problem, (*draw, "basis"))
    engine.receive(tasks, split.batch(engine, tasks))
    return EngineTrainer(engine, tasks, test=split.evaluator)


def _scores(trainer: EngineTrainer, engine: RetentionEngine) -> Floats:
    return _finite(trainer.score(engine, "test", range(len(trainer.tasks))), engine)


def _finite(scores: Floats, engine: RetentionEngine) -> Floats:
    if not np.isfinite(scores[list(engine.learned)]).all():
        raise TaskOrderError("A test score is non-finite. Standardise the data, or raise the learner's penalties.")
    return scores


def _recorded(split: PreparedSplit, order: Ints, matrix: Floats) -> Run:
    """Its curve has, after each step, the mean over the tasks learned so far."""
    learned = np.tri(len(order), dtype=bool)
    curve = np.where(learned, matrix[1:], 0).sum(axis=-1) / learned.sum(axis=-1)
    return Run(order, curve, matrix=matrix, names=[split.train[task].name for task in order.tolist()])
