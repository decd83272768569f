"""Which learners a request means, and whether they suit its tasks and its orderer."""

from collections.abc import Sequence
from dataclasses import replace

from taskorder.advice.request import AUTO
from taskorder.advice.setup import Setup
from taskorder.core.errors import TaskOrderError
from taskorder.core.limits import check_size
from taskorder.data.heads import doubt_about_head
from taskorder.data.protocols import AS_LABELS, as_learned
from taskorder.data.regrouping import Classes
from taskorder.experiment.order import check_goal
from taskorder.learners.base.learner import Learner, only_a_line
from taskorder.learners.registry import from_class, load
from taskorder.orderers.base import Orderer

AUTO_AMONG = {
    "transfer": (("ella", "random_effects"), ("linear", "network")),
    "retention": (("network",), ("ella",)),
}
"""`auto` chooses within the first of these groups in which some learner fits the data and the orderers."""


def candidates(setup: Setup, orderers: Sequence[Orderer] = ()) -> list[list[Learner]]:
    """Return the learners to choose among, for each that the request names. Only `auto` has more than one.

    If the request names none, that means `auto`, or ELLA if any of ELLA's options is given.
    """
    request = setup.request
    default = "ella" if request.ella.given else AUTO
    named = request.learners or [default]
    if setup.problem.retention:  # under transfer, ELLA's options serve `auto` too
        named = [default if name == AUTO else name for name in named]
    return [suitable(setup, orderers) if name == AUTO else [_checked(setup, name)] for name in dict.fromkeys(named)]


def suitable(setup: Setup, orderers: Sequence[Orderer] = ()) -> list[Learner]:
    """Return the learners that `auto` chooses among. If none fits, return the first, whose fault is then named."""
    groups = AUTO_AMONG[setup.request.protocol]
    for names in groups:
        fitting = [learner for learner in map(load, names) if _fits(setup, learner, orderers)]
        if fitting:
            return fitting
    return [_checked(setup, groups[0][0])]


def _checked(setup: Setup, asked: str | type) -> Learner:
    """Return the learner of a name or a class. Refuse it if a setting makes no sense, or is too large for the data."""
    learner = load(asked) if isinstance(asked, str) else from_class(asked.__name__, asked, {})
    _check_settings(setup, learner)
    return learner


def _check_settings(setup: Setup, learner: Learner) -> None:
    for params in setup.param_grid(learner):
        learner.check(params, len(setup.tasks), setup.tasks._width)


def _fits(setup: Setup, learner: Learner, orderers: Sequence[Orderer]) -> bool:
    try:
        _check_settings(setup, learner)
    except TaskOrderError:
        return False
    return not learner.unfit(setup.problem) and not any(orderer.unfit(learner.offers) for orderer in orderers)


def as_amounts_or_labels(setup: Setup) -> Setup:
    """Settle what whole numbers in y mean. Under retention they are labels, if every learner can take labels."""
    tasks = setup.tasks
    labelled = replace(setup, tasks=as_learned(tasks, setup.request.protocol))
    if labelled.tasks is tasks:
        return setup
    if any(learner.unfit(labelled.problem) for among in candidates(labelled) for learner in among):
        amounts = tasks._holding(tasks)
        amounts._may_be_labels = False
        return replace(setup, tasks=amounts)
    if tasks._target_note in setup.listener.notes:
        setup.listener.notes.remove(tasks._target_note)
    setup.listener.note(AS_LABELS)
    return labelled


def check_ella_options(setup: Setup, learners: Sequence[Learner]) -> None:
    """Refuse ELLA's options where no learner takes them, and warn of ELLA where it would show nothing."""
    given = list(setup.request.ella.given)
    if given and not any(learner.configured for learner in learners):
        raise TaskOrderError(
            f"--{given[0]} is a hyperparameter of ELLA. "
            "For another learner, put the value in its name, as in NAME[tau=0.1]."
        )
    if setup.problem.retention and all(learner.configured for learner in learners):
        setup.listener.note(
            "ELLA keeps a model for each task, so it forgets little. "
            "To study one shared model, choose the learner 'network'."
        )


def check_before_ordering(setup: Setup, learners: Sequence[Learner], orderer: Orderer) -> None:
    """Refuse all that can be known to fail before any training."""
    tasks = setup.tasks
    goal = setup.request.goal
    check_goal(setup.problem, goal)
    check_ella_options(setup, learners)
    if len(tasks) < 2:
        raise TaskOrderError(f"Too few tasks: there is only '{tasks.names[0]}'. Check the task column.")
    check_size(len(tasks), tasks._width, retention=setup.problem.retention)
    for learner in learners:
        if learner.is_line:
            raise TaskOrderError(only_a_line(learner.name))
        learner.require(setup.problem)
        orderer.require(learner.name, learner.offers)
    orderer.check(tasks.names)
    if orderer.moves_classes:
        Classes.of(tasks).require_movable(setup.problem.retention)
    if goal is not None:
        tasks[goal]  # which refuses a name that is no task's
    if doubt := doubt_about_head(tasks, setup.request.heads):
        setup.listener.note(doubt)
