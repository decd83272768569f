"""One order for all of a user's tasks, with nothing held out."""

import copy
from collections.abc import Callable, Iterator
from typing import Any

from threadpoolctl import threadpool_limits

from taskorder.analysis.summary import ZERO_CODES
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
    return [name for name, _ in ordered(tasks, resolve(orderer), model, None if target is None else str(target))]


def ordered(tasks: TaskSet, orderer: Orderer, model: ELLA, target: str | None) -> Iterator[tuple[str, float]]:
    """Each task as it is picked, with the score that it was picked on."""
    if not isinstance(tasks, TaskSet):
        raise TaskOrderError(f"Give a TaskSet, not a {type(tasks).__name__}: see read_tasks, or TaskSet(tasks, loss).")
    if held := set(map(str, getattr(model, "_numbers", ()))).intersection(tasks.names):
        raise TaskOrderError(f"The model already holds task '{min(held)}'. Order only new tasks, or give a new ELLA.")
    if model.loss != tasks.loss:
        raise TaskOrderError(f"These tasks need ELLA(loss='{tasks.loss}'), and the model has '{model.loss}'.")
    check_suitable(tasks, orderer, Cell(model.k, model.ridge, model.mu, model.lam).k)
    model, goal, ties = copy.deepcopy(model), None, stream(model.random_state or 0, "ties")
    if used := getattr(model, "_learner", None):  # a task that was only transferred plays no part
        used.tasks = {task: used.tasks[task] for task in used.terms}
    with threadpool_limits(1):  # the matrices are small: more threads only wait for each other
        if target is not None:
            arrival = Arrival(*model._arrival([target], [tasks[target]]))
            model._learner.receive(*arrival)
            goal = int(arrival.numbers[0])
        rest = [task for task in tasks if task.name != target]
        if not rest:
            return
        # Rows are shuffled too, as in the benchmark: some orderers cut a task into old rows and new.
        rest = [rest[i][ties.permutation(len(rest[i]))] for i in ties.permutation(len(rest))]
        arrival = Arrival(*model._arrival([task.name for task in rest], rest))
        learner = model._learner
        rng = stream(*learner.key, "order", orderer.name)
        for task, score in learn_in_order(learner, [arrival], orderer.start(), rng, goal):
            yield learner.tasks[task].name, score
        if not learner.code(arrival.numbers).any():
            raise TaskOrderError(ZERO_CODES)
