"""One order for all of a user's tasks, with nothing held out."""

import secrets
from collections.abc import Callable, Iterator
from numbers import Integral
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from taskorder.errors import TaskOrderError
from taskorder.experiment.loop import Arrival, learn_in_order
from taskorder.learners.adapted import built_in_kind, check_methods, engine_of, unfit
from taskorder.learners.adapter import copied
from taskorder.learners.contract import ZERO_CODES, Learner, cannot_learn
from taskorder.limits import check_size
from taskorder.orderers.contract import Orderer
from taskorder.orderers.registry import resolve
from taskorder.seeds import stream
from taskorder.tasks import TaskSet


def order_tasks(
    tasks: TaskSet, orderer: str | Callable[..., Any], model: Any, *, target: str | None = None
) -> list[str]:
    """The tasks' names, in the order in which `model` should learn them. The model is not changed.

    `orderer` is a name such as "qr[classes=5]", or your own function or class. `model` is that of any
    learner. With `target`, that task is the goal: the orderer sees its rows, and it is left out of the order.

    >>> import taskorder as to
    >>> order = order_tasks(to.load_dataset("synthetic"), "lookahead", to.ELLA(k=6, random_state=0))
    >>> len(order), len(set(order))
    (100, 100)
    """
    return [name for name, _ in ordered(tasks, resolve(orderer), model, None if target is None else str(target))]


def ordered(
    tasks: TaskSet, orderer: Orderer, model: Any, target: str | None, seed: int | None = None
) -> Iterator[tuple[str, float]]:
    """Each task as it is picked, with the score that it was picked on. `seed` stands in for the model's."""
    _check(tasks, orderer, model)
    if isinstance(own := getattr(model, "random_state", None), Integral):
        seed = int(own)
    ties, key = stream(seed or 0, "ties"), (secrets.randbits(64) if seed is None else seed, "basis")
    name = type(model).__name__
    engine = engine_of(name, copied(name, model), tasks.loss, len(tasks.features), key)
    with threadpool_limits(1):  # the matrices are small: more threads only wait for each other
        goal, first = None, max(engine.tasks, default=-1) + 1
        if target is not None:
            goal, first = first, first + 1
            engine.receive(np.array([goal]), engine.batch([tasks[target]]))
        rest = [task for task in tasks if task.name != target]
        if not rest:
            return
        # Rows are shuffled too, as in the benchmark: some orderers cut a task into old rows and new.
        batch = engine.batch([rest[i][ties.permutation(len(rest[i]))] for i in ties.permutation(len(rest))])
        arrival, rng = Arrival(first + batch.chosen, batch), stream(*key, "order", orderer.name)
        for task, score in learn_in_order(engine, [arrival], orderer.start(), rng, goal):
            yield engine.tasks[task].name, score
        if engine.zero_codes(batch) == 1:
            raise TaskOrderError(ZERO_CODES)


def _check(tasks: TaskSet, orderer: Orderer, model: Any) -> None:
    if not isinstance(tasks, TaskSet):
        raise TaskOrderError(f"Give a TaskSet, not a {type(tasks).__name__}: see read_tasks, or TaskSet(tasks, loss).")
    if isinstance(model, str | type):
        raise TaskOrderError("Give the learner as a model, such as ELLA() or make_learner('random_effects').")
    name, kind = type(model).__name__, built_in_kind(type(model))
    check_methods(name, type(model))
    check_size(len(tasks), len(tasks.features))
    if kind:
        model._check_new(tasks)
    if reason := unfit(model, tasks.loss):
        raise TaskOrderError(cannot_learn(name, reason))
    orderer.require(name, (kind or Learner).offers)
    orderer.check(tasks.names)
