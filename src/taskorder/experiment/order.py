"""One order for all of a user's tasks, with nothing held out."""

import copy
from collections.abc import Callable, Iterator
from typing import Any

from threadpoolctl import threadpool_limits

from taskorder.ella.cell import Cell
from taskorder.ella.model import ELLA
from taskorder.errors import TaskOrderError
from taskorder.experiment.loop import Arrival, learn_in_order
from taskorder.experiment.suitable import check_suitable
from taskorder.orderers.contract import Orderer
from taskorder.orderers.registry import resolve
from taskorder.seeds import stream
from taskorder.tasks import TaskSet


def order_tasks(
    tasks: TaskSet, orderer: str | Callable[..., Any], model: ELLA, *, target: str | None = None
) -> list[str]:
    """The tasks' names, in the order in which `model` should learn them. The model is not changed.

    `orderer` is a name such as "qr[classes=5]", or your own function or class. With `target`, that
    task is the goal: the orderer sees its rows, and it is left out of the order.

    >>> import taskorder as to
    >>> order = order_tasks(to.load_dataset("synthetic"), "lookahead", ELLA(k=6, random_state=0))
    >>> len(order), len(set(order))
    (100, 100)
    """
    return [name for name, _ in ordered(tasks, resolve(orderer), model, target)]


def ordered(tasks: TaskSet, orderer: Orderer, model: ELLA, target: str | None) -> Iterator[tuple[str, float]]:
    """Each task as it is picked, with the score that it was picked on."""
    if model.loss != tasks.loss:
        raise TaskOrderError(f"These tasks need ELLA(loss='{tasks.loss}'), and the model has '{model.loss}'.")
    check_suitable(tasks, orderer, Cell(model.k, model.ridge, model.mu, model.lam).k)
    model, goal = copy.deepcopy(model), None
    with threadpool_limits(1):  # the matrices are small: more threads only wait for each other
        if target is not None:
            arrival = Arrival(*model._arrival([target], [tasks[target]]))
            model._learner.receive(*arrival)
            goal = int(arrival.numbers[0])
        rest = [task for task in tasks if task.name != target]
        if not rest:
            return
        rest = [rest[i] for i in stream(model.random_state or 0, "ties").permutation(len(rest))]
        arrival = Arrival(*model._arrival([task.name for task in rest], rest))
        learner = model._learner
        rng = stream(*learner.key, "order", orderer.name)
        for task, score in learn_in_order(learner, [arrival], orderer.start(), rng, goal):
            yield learner.tasks[task].name, score
