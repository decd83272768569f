"""`advise`, which is also what `taskorder order` does: find an order, learn it, and say what it is worth.

`advice_on` chooses between two ways to the advice:

- With a benchmark. The learner is tuned, the orderer orders all rows, and a small benchmark tests that orderer.
- Within a budget, where trainings are expensive. A study finds the order, and tests it with few runs.

If the tasks have too few rows or too many features for the test, either way falls back on an order with no verdict.
Meanwhile the setup's listener hears of the cost, the progress and the order, and keeps the notes for the answer.
"""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any

from taskorder.advice import projection
from taskorder.advice.benchmark import SmallBenchmark
from taskorder.advice.budgeted import Budgeted, collector_for, has_default_budget, likeliest_first
from taskorder.advice.handover import handover
from taskorder.advice.learners import as_amounts_or_labels, candidates, check_before_ordering
from taskorder.advice.listener import PlannedTrainings
from taskorder.advice.orderers import DEFAULT_ORDERERS, adapted_default
from taskorder.advice.ordering import FinalOrder, ModelParts
from taskorder.advice.request import AUTO, Request, default_protocol
from taskorder.advice.setup import Setup
from taskorder.advice.tuning import Tuning, note_choice
from taskorder.analysis.orders import Top, top_of_orders
from taskorder.analysis.verdicts import Answer, Reason, Verdicts
from taskorder.core.errors import TaskOrderError, TooFewRows
from taskorder.core.tasks import TaskSet, with_first
from taskorder.data import sample
from taskorder.data.deal import classes_of
from taskorder.experiment.order import check_task_set
from taskorder.learners.base.learner import Learner
from taskorder.learners.base.prefix_tree import SEARCH_ORDERS
from taskorder.learners.check import COPY_CHECKS
from taskorder.learners.user.isolation import one_thread
from taskorder.orderers.base import Orderer
from taskorder.orderers.registry import resolve
from taskorder.report.outcome import THE_ORDER, Finding, Outcome
from taskorder.report.sections import as_text

MAX_TOP_TASKS = 5
"""The advice says how firm the top of the list is, which has at most so many tasks."""
TOO_WIDE = (
    "Testing the order is slow on so many features. To test on fewer, read the tasks with --components (components=N). "
    "To run it on all, give --no-reduce (reduce=False)."
)


@dataclass(frozen=True)
class Advice:
    """An order of the tasks, what it is worth, and a model that has learned it. Printed, it shows its notes."""

    order: list[str]
    """The tasks' names, in the order in which to learn them."""
    scores: list[float] = field(repr=False)
    """A score for each task of the order:

    - From an orderer that picks step by step, it is the orderer's own at that step. A pinned task has NaN.
    - From one that settles the whole order, it is the accuracy, or minus the RMSE, on the training rows at the end.
    - Within a budget, it is the task's test score in the winning run.
    """
    enough: int | None
    """How many of the first tasks are enough, which may be all. It is None under retention, and where learning more
    tasks does not clearly help at all."""
    verdicts: Verdicts
    """The answers as values: `sharing` and `order` are "yes", "no" or "unclear", with their figures beside them."""
    trainings: int
    """How often the learner was trained on a task, in tuning, ordering and checking."""
    _outcome: Outcome = field(repr=False)
    _model_parts: ModelParts = field(repr=False, compare=False)

    @property
    def notes(self) -> list[str]:
        """The decision and the other answers in plain words, and then what was chosen on the way."""
        return [line for section in self._outcome.sections for line in section.lines]

    @functools.cached_property
    def model(self) -> Any:
        """An estimator that has learned all the tasks, in that order.

        If the learner is "auto" and a model with no order clearly retains more, it is that model.
        """
        from taskorder.advice.model import Trained  # scikit-learn is slow to import, and a command has no use for it

        return Trained.of(*self._model_parts)

    def __getstate__(self) -> dict[str, Any]:
        """Pickle the model, and not the tasks that it was made from."""
        return vars(self) | {"model": self.model, "_model_parts": ()}

    def __str__(self) -> str:
        return as_text(self._outcome.sections)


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
    """Tune a learner, order the tasks and learn them, and find out what that order is worth.

    Args:
        tasks: The tasks, as `read_tasks` or `load_dataset` gives them.
        learner: A name, your own class, or "auto" for the built-in learner that suits the tasks.
        orderer: A name, or your own function or class. By default lookahead, or under retention rehearsal.
        target: The one task for whose sake the others are ordered. It is left out of the order.
        protocol: "transfer" to serve new tasks soon, which is the default, or "retention" to keep all tasks.
        heads: Where tasks differ in their classes: one "shared" head, one for each "task", or one over every "class".
        scale: Whether to standardise. By default your own data are standardised.
        reduce: Whether more than 100 features are projected on 32, if a ridge does about as well on those.
        seed: The seed of every random draw.
        budget: The most trainings that the learner may get. It implies retention. The answers then rest on few runs,
            and the model is that of the winning run, which has learned half of each task's rows. Under retention
            your own class has a budget by default: 11 trainings for each task, and up to 5 more to tune it. That
            includes one more run of the winning order, so that its model learns all rows.
        first: The tasks that the order must start with, in place of `tasks.first`.

    Returns:
        The `order` and its `scores`, how many tasks are `enough`, the `verdicts` on whether sharing helps and order
        matters, `notes` that say so in words, the count of `trainings`, and the trained `model`.

    Example:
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
        raise TaskOrderError(
            "advise tunes its learner, so give a name or a class. To order for an existing model, call order_tasks."
        )
    if not isinstance(seed, Integral):
        raise TaskOrderError(f"The seed must be a whole number, not {seed!r}.")
    if scale not in (None, True, False):
        raise TaskOrderError(f"scale must be True, False or None, not {scale!r}.")
    request = Request(
        learners=[learner],
        orderers=[orderer] if orderer else [],
        goal=None if target is None else str(target),
        protocol=protocol or default_protocol(has_budget=budget is not None),
        heads=heads,
        scale=scale,
        reduce=reduce,
        seed=int(seed),
        budget=budget,
    )
    return advice_on(Setup(request, with_first(tasks, first)))


def advice_on(setup: Setup) -> Advice:
    """Check the request, and answer it in the way that suits it. It names at most one learner and one orderer."""
    setup = as_amounts_or_labels(setup)
    request = setup.request
    orderer = resolve(request.orderers[0] if request.orderers else DEFAULT_ORDERERS[setup.problem.protocol])
    # The one learner that is asked for has several candidates only if it is `auto` under transfer.
    learners = candidates(setup, [orderer])[0]
    check_before_ordering(setup, learners, orderer)

    if request.budget is not None:  # the learner may be large, so it keeps all its threads
        return _within_budget(Budgeted(setup, learners[0], [orderer]), orderer)
    with one_thread():  # otherwise the models are taken to be small, where threads only wait for each other
        if not has_default_budget(setup, learners[0], orderer):
            return _with_benchmark(setup, learners, orderer)
        try:
            budgeted = Budgeted(setup, learners[0], [orderer])
        except TooFewRows as error:  # the study cannot hold rows out for validation and test
            return _untuned(setup, learners[0], orderer, why_no_verdict=str(error))
        return _within_budget(budgeted, orderer)


def _with_benchmark(setup: Setup, learners: list[Learner], orderer: Orderer) -> Advice:
    """Tune, order all rows, and then test the orderer in the small benchmark."""
    setup.listener.planned()
    is_too_wide = False
    if setup.request.reduce and projection.is_wide(setup):
        is_too_wide = projection.needs_all_features(setup, learners[0], orderer)
        if not is_too_wide:
            setup = projection.reduced(setup, learners[0])
    if not setup.request.orderers:
        orderer = adapted_default(setup, learners[0], orderer)

    tuning = Tuning(setup)
    learner = tuning.best(learners)
    params = tuning.params(learner)
    if len(setup.param_grid(learner)) > 1:
        note_choice(setup, learner, params)
    final = FinalOrder(setup, learner, params, orderer)
    setup.listener.ordered(final.order, final.scores)

    if is_too_wide:
        return _advice(final, _without_verdict(final, TOO_WIDE))
    try:
        finding = _benchmarked(final, tuning)
    except TaskOrderError as error:  # rows that can be ordered may still be too few to be halved. The order stands
        finding = _without_verdict(final, str(error))
    return _advice(final, finding)


def _within_budget(budgeted: Budgeted, orderer: Orderer) -> Advice:
    """Carry out a study, whose winning run gives the order and its scores."""
    setup = budgeted.setup
    setup.listener.planned(budgeted.cost)
    collector = collector_for(setup, [orderer])
    model_parts = budgeted.train(collector)
    (verdicts,) = collector.verdicts
    account = collector.account_of(budgeted.learner.name)
    order = account["winner"]["order"]
    scores = account["winner"]["scores"]
    setup.listener.ordered(order, scores)
    setup.listener.note("The score column holds each task's test score after all tasks are learned in this order.")
    finding = Finding.within_budget(verdicts, account, setup.tasks.first)
    finding, model_parts = _with_the_best_model(setup, finding, model_parts)
    outcome = _outcome(setup, finding, order)
    return Advice(order, scores, None, verdicts, account["trainings"], outcome, model_parts)


def _untuned(setup: Setup, learner: Learner, orderer: Orderer, why_no_verdict: str) -> Advice:
    """Order the tasks for a user's class by a small search, with no tuning and no test."""
    size = len(setup.tasks)
    orderer = orderer.with_budget(SEARCH_ORDERS * size)
    search_trainings = orderer.parameters.get("budget", 0)
    most = COPY_CHECKS + search_trainings + size  # checking that the class can be copied, searching, and learning
    setup.listener.planned(PlannedTrainings(learner.name, most, budget=None))
    nearest_to_its_defaults = likeliest_first(setup, learner)[0]
    final = FinalOrder(setup, learner, nearest_to_its_defaults, orderer)
    setup.listener.ordered(final.order, final.scores)
    return _advice(final, _without_verdict(final, why_no_verdict))


def _benchmarked(final: FinalOrder, tuning: Tuning) -> Finding:
    """Return what the small benchmark finds of the orderer that made this order."""
    setup = final.setup
    if setup.request.goal is not None:
        setup.listener.note(f"The answers are about task '{setup.request.goal}' alone, so they rest on its rows.")
    for note in setup.notes_on_testing:
        setup.listener.note(note)
    is_cut_down = setup.sample is not setup.tested
    if is_cut_down:
        setup.listener.note(f"Tuning and the answers rest on at most {sample.TASKS} tasks of {sample.ROWS:,} rows.")
    benchmark = SmallBenchmark(tuning, final.learner, final.orderer)
    verdicts = benchmark.verdicts()
    return Finding(verdicts=verdicts, top=_top(final, verdicts, benchmark))


def _top(final: FinalOrder, verdicts: Verdicts, benchmark: SmallBenchmark) -> Top | None:
    """Return how firm the first tasks are, if the orderer gains by its choice of those very tasks."""
    if verdicts.reason != Reason.GAIN or final.orderer.moves_classes or final.problem.first:
        return None
    enough = _enough(verdicts, len(final.order)) or MAX_TOP_TASKS
    size = max(1, min(MAX_TOP_TASKS, enough, len(final.order) // 2))
    other_orders = benchmark.orders if final.problem.retention else final.resampled(size)
    return top_of_orders(final.order[:size], other_orders)


def _without_verdict(final: FinalOrder, why: str) -> Finding:
    setup = final.setup
    protocol = setup.request.protocol
    verdicts = Verdicts(dataset=setup.dataset, learner=final.learner.name, protocol=protocol, metric=setup.metric.name)
    return Finding(verdicts=verdicts, further={"Why is there no verdict?": why})


def _advice(final: FinalOrder, finding: Finding) -> Advice:
    """Put an order that was made from all rows together with what is known of it."""
    setup = final.setup
    finding, model_parts = _with_the_best_model(setup, finding, final.model())
    trainings = final.learner.spent.trainings
    further = dict(finding.further)
    if setup.problem.retention or final.learner.is_users:
        further["What did this cost?"] = f"This took {trainings:,} trainings, including tuning and checks."
    finding = replace(finding, orders={THE_ORDER: final.order}, pinned=setup.tasks.first, further=further)
    enough = _enough(finding.verdicts, len(final.order), pinned=len(setup.tasks.first))
    outcome = _outcome(setup, finding, final.order)
    return Advice(final.order, final.scores, enough, finding.verdicts, trainings, outcome, model_parts)


def _with_the_best_model(setup: Setup, finding: Finding, learners_own: ModelParts) -> tuple[Finding, ModelParts]:
    """Return the model that the user gets, and the finding, which says so if that is not the learner's own."""
    better = handover(setup, finding.verdicts, learners_own.tasks)
    if better is None:
        return finding, learners_own
    further = {**finding.further, "Which model does Python return?": better.sentence}
    return replace(finding, further=further), better.model_parts


def _outcome(setup: Setup, finding: Finding, order: list[str]) -> Outcome:
    outcome = Outcome(findings=[finding], notes=list(setup.listener.notes))
    return outcome.with_class_order(order, classes_of(setup.tasks))


def _enough(verdicts: Verdicts, tasks: int, pinned: int = 0) -> int | None:
    """Return how many of an order's tasks are enough. The verdicts count the steps after the pinned tasks."""
    if verdicts.enough is None or verdicts.steps is None or verdicts.sharing == Answer.NO:
        return None
    steps = math.ceil(verdicts.enough)
    still_improves = steps >= verdicts.steps
    return tasks if still_improves else pinned + steps
