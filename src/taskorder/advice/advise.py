"""`advise`, which is also what `taskorder order` does: scale, tune, order, learn, and say what that is worth."""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from numbers import Integral
from typing import Any

import numpy as np

from taskorder.advice import choices, projection
from taskorder.advice.budgeted import Budgeted, few_runs_of, has_default_budget, likeliest_first
from taskorder.advice.request import AUTO, Request
from taskorder.advice.study import Study
from taskorder.analysis.orders import Top, top_of_orders
from taskorder.analysis.verdicts import Answer, Reason, Verdicts
from taskorder.core.errors import TaskOrderError, TooFewRows
from taskorder.core.params import Params, params_text
from taskorder.core.seeds import stream
from taskorder.core.tasks import FEW_ROWS, TaskSet, with_first
from taskorder.data.deal import classes_of
from taskorder.data.heads import pose
from taskorder.data.sample import ROWS, TASKS
from taskorder.data.scaling import Scaling
from taskorder.experiment.order import Ordering, check_goal, check_task_set, class_order
from taskorder.learners.base.engine import Engine
from taskorder.learners.base.learner import ZERO_CODES, Learner
from taskorder.learners.base.prefix_tree import PER_TASK
from taskorder.learners.check import COPY_CHECKS, check_copies
from taskorder.learners.user.isolation import one_thread
from taskorder.numerics.metrics import metric_of
from taskorder.orderers.base import Orderer
from taskorder.orderers.registry import resolve
from taskorder.report.class_order import hand_off
from taskorder.report.few_runs.sentences import basis, divergence
from taskorder.report.verdicts import comes_first, decision, details, sorted_groups, the_order, trust

DEFAULT_ORDERERS = {"transfer": "lookahead", "retention": "rehearsal"}
RESAMPLES = 10
TOP = 5  # at most so many tasks are the top of the list
TOO_WIDE = "That is slow on so many features. To have it tested, set components, or give --no-reduce (reduce=False)."


@dataclass(frozen=True)
class Advice:
    """Printed, it shows its notes."""

    order: list[str]
    """The tasks' names, in the order in which to learn them."""
    scores: list[float] = field(repr=False)
    """The orderer's own, at the step that picked each task. For one that settles the whole order at once: each task's
    accuracy, or minus its RMSE, on its training rows once all are learned. Within a budget, which your own
    class has by default under retention, it is the task's test score in the winning run.
    A pinned task that has none of these has NaN."""
    enough: int | None
    """How many of the first are enough, which may be all. None if more do not clearly help, and under retention."""
    verdicts: Verdicts
    """The answers as values: `sharing` and `order` are "yes", "no" or "unclear", with their figures beside them."""
    trainings: int
    """How often the learner was trained on a task, in tuning, ordering and checking."""
    _paragraphs: list[list[str]] = field(repr=False)
    _trained: tuple[str, Engine, Scaling | None, TaskSet] = field(repr=False, compare=False)

    @property
    def notes(self) -> list[str]:
        """The decision and the other answers in plain words, and then what was chosen on the way."""
        return [line for lines in self._paragraphs for line in lines]

    @functools.cached_property
    def model(self) -> Any:
        """It has learned all the tasks, in that order."""
        from taskorder.advice.model import Trained  # scikit-learn is slow to import, and a command has no use for it

        return Trained.of(*self._trained)

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the model, and not the tasks that it was made from."""
        return vars(self) | {"model": self.model, "_trained": ()}

    def __str__(self) -> str:
        return "\n\n".join("\n".join(lines) for lines in self._paragraphs if lines)


def advise(
    tasks: TaskSet,
    learner: str | type = AUTO,
    orderer: str | Callable[..., Any] | None = None,
    *,
    target: str | None = None,
    protocol: str | None = None,
    heads: str = "shared",
    scale: bool | None = None,
    reduce: bool = True,
    seed: int = 0,
    budget: int | None = None,
    first: str | Sequence[str] | None = None,
) -> Advice:
    """Tune a learner, order the tasks and learn them, and find out by a small benchmark what that is worth.

    The result has the `order` and its `scores`; how many tasks are `enough`; `verdicts` on whether sharing helps and
    order matters, and `notes` that say so in words; the count of `trainings`; and the trained `model`.

    `learner` is a name, your own class, or "auto" for the built-in one that suits the tasks. `orderer` is as in
    `order_tasks`, and by default lookahead, or under retention rehearsal. So are `target`, `protocol`, `heads` and
    `first`. Your data are standardised unless `scale` is False. With `reduce`, more than 100 features are projected
    on 32, if a ridge does about as well on those.

    `budget` is the most trainings that the learner may get, and implies retention. The answers then rest on few
    runs, and the model has learned half of each task's rows. Under retention, your own class has a budget by default:
    11 trainings for each task, and up to 5 more to tune it. Its model then learns all rows.

    >>> import taskorder as to
    >>> tasks = to.read_tasks("examples/shops.csv", task="shop", target="sales")
    >>> advice = advise(tasks)
    >>> len(advice.order), advice.verdicts.order == "yes"
    (24, True)
    >>> advice.model.predict(tasks[0].X[:3], task=None).shape
    (3,)
    """
    check_task_set(tasks)
    if not isinstance(learner, str | type):
        raise TaskOrderError("Give the learner as a name or a class, to be tuned. order_tasks takes a model.")
    if not isinstance(seed, Integral):
        raise TaskOrderError(f"The seed must be a whole number, not {seed!r}.")
    if scale not in (None, True, False):
        raise TaskOrderError(f"scale must be True, False or None, not {scale!r}.")
    tasks = with_first(tasks, first)
    request = Request(tasks, scale, int(seed), protocol or ("transfer" if budget is None else "retention"), heads)
    return advice_on(request, learner, orderer, None if target is None else str(target), reduce, budget)


def advice_on(
    request: Request,
    asked: str | type | None,
    named: str | Callable[..., Any] | None,
    goal: str | None,
    reduce: bool,
    budget: int | None = None,
) -> Advice:
    request = request.suited_to([asked])
    given, orderer = request.tasks, resolve(named or DEFAULT_ORDERERS[request.problem.protocol])
    check_goal(request.problem, goal)
    learners = choices.candidates(request, asked, orderer, goal)
    if budget is not None:
        return _within(request, Budgeted(request, learners[0], [orderer], budget), orderer)
    untested, cost, params = "", "", None
    if has_default_budget(request, learners[0], orderer):
        try:
            work = Budgeted(request, learners[0], [orderer], None)
        except TooFewRows as error:  # they can still be ordered, with no tuning and no checks
            untested, orderer = str(error), orderer.with_budget(PER_TASK * len(given))
            params, most = likeliest_first(request, learners[0])[0], orderer.parameters.get("budget", 0) + len(given)
            cost = f"This takes at most {most + COPY_CHECKS:,} trainings of {learners[0].name}, which is not tuned."
        else:
            with one_thread():
                return _within(request, work, orderer)
    request.listener.planned(cost)
    with one_thread():
        if reduce and projection.is_wide(request):
            if projection.needs_all_features(request, learners[0], orderer):
                untested = TOO_WIDE
            else:
                request = projection.reduced(request, learners[0])
        if not (named or request.problem.retention):
            orderer = choices.with_tiny_tasks_last(request, orderer, goal)
        elif not named:
            orderer = choices.affordable(request, learners[0], orderer)
        adviser = _Adviser(request, request.best(learners), orderer, goal, params)
        ordering = adviser.of_classes() if orderer.moves_classes else adviser.ordering(adviser.tasks, request.seed)
        order, scores = adviser.picks(ordering)
        request.listener.ordered(order, scores)
        verdicts, answers = adviser.untested(untested) if untested else adviser.judged(order)
        engine = adviser.final_engine(ordering, order)
    trainings = adviser.learner.spent.trainings
    if request.problem.retention or adviser.learner.is_users:
        answers.append(f"All this took {trainings:,} task trainings, with tuning and checks.")
    paragraphs = _paragraphs(request, verdicts, order, answers)
    trained = (
        f"{adviser.learner.name} at {params_text(adviser.params)}",
        engine,
        adviser.scaling,
        adviser.regrouped or given,
    )
    return Advice(
        order, scores, _enough(verdicts, len(order), len(given.first)), verdicts, trainings, paragraphs, trained
    )


def _within(request: Request, work: Budgeted, orderer: Orderer) -> Advice:
    request.listener.planned(work.cost)
    engine, tasks = work.train(runs := few_runs_of(request, [orderer]))
    (verdicts,), about = runs.verdicts, runs.whole.about[work.learner.name]
    order, scores = about["winner"]["order"], about["winner"]["scores"]
    request.listener.ordered(order, scores)
    request.listener.say("A task's score is that on its test rows, once all are learned in this order.")
    answers = [*details(verdicts).values(), basis(verdicts, about), *divergence(about)]
    paragraphs = _paragraphs(request, verdicts, order, answers)
    trained = f"{work.learner.name} at {params_text(about['cell'])}", engine, work.parts.scaling, tasks
    return Advice(order, scores, None, verdicts, about["trainings"], paragraphs, trained)


def _paragraphs(request: Request, verdicts: Verdicts, order: list[str], answers: list[str]) -> list[list[str]]:
    opening = [*decision(verdicts), the_order(order), *comes_first(request.tasks.first, request.protocol)]
    handed = hand_off(order, classes_of(request.tasks))
    return [opening, answers, [*request.listener.notes, *([handed.sentence] if handed else [])]]


def _enough(verdicts: Verdicts, tasks: int, pinned: int = 0) -> int | None:
    if verdicts.enough is None or verdicts.steps is None or verdicts.sharing == Answer.NO:
        return None
    return pinned + count if (count := math.ceil(verdicts.enough)) < verdicts.steps else tasks


class _Adviser:
    """One learner, tuned, with the tasks as it gets them. Nothing is tested on those, so all rows are scaled alike."""

    def __init__(
        self, request: Request, learner: Learner, orderer: Orderer, goal: str | None, params: Params | None
    ) -> None:
        self.request, self.learner, self.orderer, self.goal = request, learner, orderer, goal
        self.params = params or request.params(learner)
        tasks, scale = request.tasks, request.scales(learner.takes_raw_data)
        if not params and len(request.param_grid(learner)) > 1:
            request.say_choice(learner, self.params)
        large = [task for task in tasks if len(task) >= FEW_ROWS]
        self.kept = {task.name for task in (tasks if learner.is_users or len(large) < 2 else large)}
        """The tasks that leave a trace in the model. One of fewer rows could be read back from it."""
        self.scaling = None
        if scale or tasks._components:
            kept = [task for task in tasks if task.name in self.kept]
            self.scaling = Scaling.learn(kept, tasks.loss, scale, tasks._components)
            tasks = self.scaling.of_set(tasks)
        posed, self.problem = pose(tasks, request.heads, request.protocol)
        self.unposed, self.tasks = tasks, tasks._holding(posed)
        self.regrouped: TaskSet | None = None
        """The tasks as they were given, if their classes have moved."""
        if learner.is_users and (warning := check_copies(learner, self.params, posed, self.problem)):
            request.listener.say(warning)

    def ordering(self, tasks: TaskSet, seed: int) -> Ordering:
        key = seed, "basis"
        return Ordering(tasks, self.orderer, self.learner.start(self.params, self.problem, key), self.goal, seed, key)

    def of_classes(self) -> Ordering:
        """From here on, the tasks are those that the orderer has made."""
        request, key = self.request, (self.request.seed, "basis")
        searched = self.learner.start(self.params, self.problem, key)
        groups, order = class_order(self.unposed, self.tasks.tasks, self.orderer, searched, key)
        self.regrouped, tasks = (groups.task_set(each, order) for each in (request.tasks, self.unposed))
        posed, self.problem = pose(tasks, request.heads, request.protocol)
        self.tasks, self.kept = tasks._holding(posed), set(tasks.names)
        ordering = replace(self.ordering(self.tasks, request.seed), orderer=self.orderer.settled(tasks.names))
        ordering.engine.for_orderer = searched.for_orderer
        return ordering

    def picks(self, ordering: Ordering) -> tuple[list[str], list[float]]:
        listener = self.request.listener
        picks = dict(listener.track("Ordering", ordering, len(self.tasks) - (self.goal is not None)))
        if ordering.learned_nothing and self.request.ella.get("mu") is not None:
            raise TaskOrderError(ZERO_CODES)
        if ordering.learned_nothing:
            listener.say("The model that tunes best takes nothing from any task, since all its codes are zero.")
        free = len(self.tasks) - len(self.problem.first)
        if ordering.engine.for_orderer.trainings < free and self.orderer.traits.trainings:
            listener.say("The budget is too small to compare two orders, so this is only where the search would start.")
        if (agreement := ordering.engine.for_orderer.agreement) is not None:
            listener.say(trust(agreement))
        if self.request.tasks.dealt and not self.regrouped:
            listener.say(sorted_groups(self.tasks.names))
        return list(picks), self._retained(ordering.engine) if self.orderer.traits.whole_order else list(picks.values())

    def _retained(self, engine: Engine) -> list[float]:
        """Of the tasks as they were learned, and in the target's own units."""
        tasks, is_error = np.array(list(engine.learned)), self.problem.loss == "squared"
        measure = "minus its RMSE" if is_error else "its accuracy"
        self.request.listener.say(
            f"A task's score is {measure} on its training rows, once all are learned in this order."
        )
        return (engine.view().present_score(tasks) * (self.scaling.unit if self.scaling else 1)).tolist()

    def final_engine(self, ordering: Ordering, order: Sequence[str]) -> Engine:
        if len(self.kept) == len(self.tasks):
            return ordering.engine
        engine = self.learner.start(self.params, self.problem, ordering.key)
        names = [name for name in (*order, self.goal) if name in self.kept]
        engine.receive(np.arange(len(names)), engine.batch([self.tasks[str(name)] for name in names]))
        return engine.after(np.arange(len(names) - (self.goal in self.kept)))

    def untested(self, why: str) -> tuple[Verdicts, list[str]]:
        request, learner, metric = self.request, self.learner.name, metric_of(self.problem).name
        return Verdicts(dataset=request.dataset, learner=learner, protocol=request.protocol, metric=metric), [why]

    def judged(self, order: Sequence[str]) -> tuple[Verdicts, list[str]]:
        """Data that can be ordered may still be too few to be halved, and the order stands in any case."""
        try:
            return self._answers(order)
        except TaskOrderError as error:
            return self.untested(str(error))

    def _answers(self, order: Sequence[str]) -> tuple[Verdicts, list[str]]:
        request = self.request
        if self.goal is not None:
            request.listener.say(f"The answers are about task '{self.goal}' alone, so they rest on its rows.")
        for note in request.tested.notes[len(request.tasks.notes) :]:
            request.listener.say(note)
        if request.sample is not request.tested:
            request.listener.say(f"Tuning and the answers rest on at most {TASKS} tasks of {ROWS:,} rows.")
        study = Study(request, self.learner, self.orderer, choices.rivals(request, self.learner), self.goal)
        verdicts = study.verdicts()
        has_top = verdicts.reason == Reason.GAIN and not (self.regrouped or self.problem.first)
        top = self._top(order, verdicts, study) if has_top else None
        return verdicts, list(details(verdicts, top).values())

    def _top(self, order: Sequence[str], verdicts: Verdicts, study: Study) -> Top:
        top = order[: max(1, min(TOP, _enough(verdicts, len(order)) or TOP, len(order) // 2))]
        return top_of_orders(top, study.orders if self.problem.retention else self._resampled(len(top)))

    def _resampled(self, steps: int) -> list[list[str]]:
        """The start of the order under other seeds, from half of each task's rows: as unsteady as a bootstrap."""
        orders = []
        for number in self.request.listener.track("Resampling", range(RESAMPLES), RESAMPLES):
            rng = stream(self.request.seed, "resample", number)
            halves = self.tasks._holding(task[rng.permutation(len(task))[::2]] for task in self.tasks)
            orders.append([name for name, _ in islice(self.ordering(halves, int(rng.integers(2**31))), steps)])
        return orders
