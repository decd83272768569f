"""`advise`, which is also what `taskorder order` does: scale, tune, order, learn, and say what that is worth."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from numbers import Integral
from typing import Any

from threadpoolctl import threadpool_limits

from taskorder.advice import answers, choices, study
from taskorder.advice.request import Request
from taskorder.cells import cell_text
from taskorder.data.heads import pose
from taskorder.data.sample import ROWS, TASKS
from taskorder.data.scaling import Scaling
from taskorder.errors import TaskOrderError
from taskorder.experiment.order import Ordering, check_goal, check_task_set
from taskorder.learners.check import check_copies
from taskorder.learners.contract import ZERO_CODES, Learner
from taskorder.learners.engine import Engine
from taskorder.orderers.contract import Orderer
from taskorder.orderers.registry import resolve
from taskorder.seeds import stream
from taskorder.tasks import TaskSet

DEFAULT_ORDERERS = {"transfer": "lookahead", "retention": "rehearsal"}
RESAMPLES = 10


@dataclass(frozen=True)
class Advice:
    """Printed, it shows its notes."""

    order: list[str]
    """The tasks' names, in the order in which to learn them."""
    scores: list[float] = field(repr=False)
    """The orderer's own, at the step that picked each task."""
    enough: int | None
    """How many of the first are enough, which may be all. None if more do not clearly help, and under retention."""
    notes: list[str]
    """The answers in plain words, and then what was chosen on the way."""
    _trained: tuple[str, Engine, Scaling | None, TaskSet] = field(repr=False, compare=False)

    @functools.cached_property
    def model(self) -> Any:
        """It has learned all the tasks, in that order."""
        from taskorder.advice.model import Trained  # scikit-learn is slow to import, and a command has no use for it

        return Trained.of(*self._trained)

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the model, and not the tasks that it was made from."""
        return vars(self) | {"model": self.model, "_trained": ()}

    def __str__(self) -> str:
        return "\n".join(self.notes)


def advise(
    tasks: TaskSet,
    learner: str | type = "ella",
    orderer: str | Callable[..., Any] | None = None,
    *,
    target: str | None = None,
    protocol: str = "transfer",
    heads: str = "shared",
    scale: bool | None = None,
    reduce: bool = True,
    seed: int = 0,
) -> Advice:
    """Tune a learner, order the tasks and learn them, and find out by a small benchmark what that is worth.

    The result has the `order` and its `scores`; how many tasks are `enough`; `notes` that say whether sharing
    helps, whether order matters and how firm the top of the list is; and the trained `model`.

    `learner` is a name, your own class, or "auto" for the better of ella and random_effects. `orderer` is as in
    `order_tasks`, and by default lookahead, or under retention rehearsal. So are `target`, `protocol` and `heads`.
    Your data are standardised unless `scale` is False. With `reduce`, more than 100 features are projected on 32.

    >>> import taskorder as to
    >>> tasks = to.read_tasks("examples/shops.csv", task="shop", target="sales")
    >>> advice = advise(tasks, learner="auto")
    >>> len(advice.order), advice.notes[0].partition(".")[0]
    (24, 'Sharing helps')
    >>> advice.model.predict(tasks[0].X[:3], task="a new shop").shape
    (3,)
    """
    check_task_set(tasks)
    if not isinstance(learner, str | type):
        raise TaskOrderError("Give the learner as a name or a class, to be tuned. order_tasks takes a model.")
    if not isinstance(seed, Integral):
        raise TaskOrderError(f"The seed must be a whole number, not {seed!r}.")
    if scale not in (None, True, False):
        raise TaskOrderError(f"scale must be True, False or None, not {scale!r}.")
    request = Request(tasks, scale, int(seed), protocol, heads)
    return advice_on(request, learner, orderer, None if target is None else str(target), reduce)


def advice_on(
    request: Request, asked: str | type, named: str | Callable[..., Any] | None, goal: str | None, reduce: bool
) -> Advice:
    given, orderer = request.tasks, resolve(named or DEFAULT_ORDERERS[request.problem.protocol])
    check_goal(request.problem, goal)
    learners = choices.candidates(request, asked, orderer, goal)
    if reduce:
        request = choices.reduced(request, learners[0], orderer)
    if not (named or request.problem.retention):
        orderer = choices.with_tiny_tasks_last(request, orderer, goal)
    adviser = _Adviser(request, request.best(learners), orderer, goal)
    ordering = adviser.ordering(adviser.tasks, request.seed)
    order, scores = adviser.picks(ordering)
    if reduce and choices.is_wide(request):
        found = answers.Answers([answers.TOO_WIDE])
    else:
        with threadpool_limits(1):
            found = adviser.judged(order)
    description = f"{adviser.learner.name} at {cell_text(adviser.cell)}"
    trained = description, ordering.engine, adviser.scaling, given
    return Advice(order, scores, found.enough, [*found.lines, *request.listener.notes], trained)


class _Adviser:
    """One learner, tuned, with the tasks as it gets them. Nothing is tested on those, so all rows are scaled alike."""

    def __init__(self, request: Request, learner: Learner, orderer: Orderer, goal: str | None) -> None:
        self.request, self.learner, self.orderer, self.goal = request, learner, orderer, goal
        self.cell, tasks, scale = request.cell(learner), request.tasks, request.scales(learner.takes_raw_data)
        if len(request.cells(learner)) > 1:
            request.say_choice(learner, self.cell)
        self.scaling = None
        if scale or tasks._components:
            self.scaling = Scaling.learn(tasks.tasks, tasks.loss, scale, tasks._components)
            tasks = self.scaling.of_set(tasks)
        posed, self.problem = pose(tasks, request.heads, request.protocol)
        self.tasks = tasks._holding(posed)
        if learner.is_adapted and (warning := check_copies(learner, self.cell, posed, self.problem)):
            request.listener.say(warning)

    def ordering(self, tasks: TaskSet, seed: int) -> Ordering:
        key = seed, "basis"
        return Ordering(tasks, self.orderer, self.learner.start(self.cell, self.problem, key), self.goal, seed, key)

    def picks(self, ordering: Ordering) -> tuple[list[str], list[float]]:
        listener = self.request.listener
        picks = dict(listener.track("Ordering", ordering, len(self.tasks) - (self.goal is not None)))
        if ordering.learned_nothing and self.request.ella.get("mu") is not None:
            raise TaskOrderError(ZERO_CODES)
        if ordering.learned_nothing:
            listener.say("The model that tunes best takes nothing from any task, since all its codes are zero.")
        if (trainings := ordering.engine.tally.trainings) < len(self.tasks) and self.orderer.traits.trainings:
            listener.say("The budget is too small to compare two orders, so this is only where the search would start.")
        elif trainings and self.request.problem.retention:
            listener.say(f"Finding the order took {trainings:,} task trainings.")
        return list(picks), list(picks.values())

    def judged(self, order: Sequence[str]) -> answers.Answers:
        """Data that can be ordered may still be too few to be halved, and the order stands in any case."""
        try:
            return self._answers(order)
        except TaskOrderError as error:
            return answers.Answers([f"Whether sharing helps and order matters could not be tested. {error}"])

    def _answers(self, order: Sequence[str]) -> answers.Answers:
        request, learner, orderer = self.request, self.learner, self.orderer
        names = learner.name, orderer.name, orderer.name == DEFAULT_ORDERERS[request.protocol]
        if self.goal is not None:
            request.listener.say(f"The answers are about task '{self.goal}' alone, so they rest on its rows.")
        if request.sample is not request.tasks:
            request.listener.say(f"Tuning and the answers rest on at most {TASKS} tasks of {ROWS:,} rows.")
        if request.problem.retention:
            retained = study.of_retention(request, learner, orderer)
            found = answers.of_retention(retained, *names)
        else:
            rivals = choices.rivals(request, learner)
            found = answers.of_transfer(study.TransferStudy(request, learner, orderer, rivals, self.goal), *names)
        if not found.order_helps:
            return found._replace(lines=[*found.lines, answers.NO_TOP])
        top = order[: answers.top_size(len(order), found.enough)]
        resampled = retained.orders if request.problem.retention else self._resampled(len(top))
        return found._replace(lines=[*found.lines, answers.firmness(top, resampled)])

    def _resampled(self, steps: int) -> list[list[str]]:
        """The start of the order under other seeds, from half of each task's rows: as unsteady as a bootstrap."""
        orders = []
        for number in self.request.listener.track("Resampling", range(RESAMPLES), RESAMPLES):
            rng = stream(self.request.seed, "resample", number)
            halves = self.tasks._holding(task[rng.permutation(len(task))[::2]] for task in self.tasks)
            orders.append([name for name, _ in islice(self.ordering(halves, int(rng.integers(2**31))), steps)])
        return orders
