"""What an orderer is: `scores(view)` gives each candidate a score, and the highest is learned next."""

import functools
import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Literal, TypeVar, cast

import numpy as np

from taskorder.core.arrays import Floats, Ints, read_only
from taskorder.core.errors import TaskOrderError, describe, unknown
from taskorder.core.tasks import Task
from taskorder.data.regrouping import Group, Regrouping
from taskorder.learners.base.learner import NEEDS

if TYPE_CHECKING:
    from taskorder.learners.base.roles import LoopEngine

F = TypeVar("F", bound=Callable[..., Any])
NO_STAND_IN = "none"


class View:
    """All that an orderer may see. Your function gets one at each step, and never makes one. Tasks go by number.

    Example:
        >>> import taskorder as to
        >>> def most_rows(view: to.View) -> list[int]:
        ...     return [len(view.tasks[task]) for task in view.candidates]
        >>> tasks = to.TaskSet([to.Task("few", [[0]], [0]), to.Task("more", [[0], [1]], [0, 1])], "squared")
        >>> to.order_tasks(tasks, most_rows, to.ELLA(k=1, random_state=0))
        ['more', 'few']
    """

    candidates: Ints
    """The tasks to score."""
    batch: Ints
    """The tasks that arrived together last: the candidates, and those of them learned since."""
    received: Ints
    """Every task that has arrived, learned or not, other than the target."""
    target: int | None
    """In targeted learning, the task that matters. It is never learned."""
    tasks: Mapping[int, Task]
    """Each task's training rows so far."""
    classification: bool
    classes: int
    """In a classification, the targets run from 0 to one less than this."""
    learner: Any
    """What it offers follows from what the orderer needs: docs/reference/orderers.md lists it."""
    rng: np.random.Generator

    def __init__(self, learner: "LoopEngine", batch: Ints, target: int | None, rng: np.random.Generator) -> None:
        self.candidates = self.batch = read_only(batch)
        self.received = read_only(np.array([task for task in learner.tasks if task != target]))
        self.target, self.rng = target, rng
        self.tasks = MappingProxyType(learner.tasks)
        self.classification, self.classes = learner.loss == "logistic", learner.problem.classes
        self._problem = learner.problem
        self.learner = learner.view()
        self._plans: dict[object, Floats] = {}

    def once(self, plan: Callable[..., Any], *arguments: Any) -> Floats:
        """The candidates' entries of `plan(view, *arguments)`, which gives a value for each task of
        `batch` and is called only once until more rows arrive.
        """
        key = (getattr(plan, "__code__", plan), arguments)  # the same for a lambda made anew at each step
        if key not in self._plans:
            values = np.full(self.batch.max() + 1, np.nan)
            values[self.batch] = plan(self, *arguments)
            self._plans[key] = values
        return self._plans[key][self.candidates]


@dataclass(frozen=True)
class Traits:
    """What the benchmark knows of an orderer without running it. A user's sets the first two as attributes."""

    needs: str = "basis"
    """Of the learner: a key of NEEDS."""
    proportional: bool = False
    """Whether the next task is drawn in proportion to the scores (uniformly if all are 0)."""
    needs_target: bool = False
    looks_at: Literal["names", "rows", "features"] = "features"
    """The least that tasks must have. Those of a user's training script may have only names."""
    whole_order: bool = False
    """Whether it settles the whole order at once, so that its scores are only minus the places."""
    role: Literal["ranked", "baseline", "control", "peeks"] = "ranked"
    """Only one that peeks is given `peek`, which gives the test score after learning each candidate."""
    work: Literal["little", "trials", "pairs"] = "pairs"
    """At each step, a trial of every candidate, or even every task's loss after every trial. It sizes jobs."""
    trainings: Callable[..., int] | None = None
    """How many task trainings it makes before its first pick. It gets the number of tasks, and the parameters."""
    check: Callable[..., None] | None = None
    """Refuses bad parameters before any work. It gets the parameters, after the names of the tasks: None while they
    are unknown, and none at all if they change from split to split.
    """
    listed: Callable[..., list[str]] | None = None
    """Returns the tasks that the user has put in order. It gets the parameters."""
    learner_in: str = ""
    """The parameter that may name a learner, whose code then counts as the orderer's."""
    class_order: Callable[..., list[Group]] | None = None
    """In place of `scores`, it gives each task's classes, in order. It gets a `Regrouping` of training rows, an engine
    that has received nothing, a generator and the parameters. A parameter `classes`, if there is one, turns it on.
    """


def names_a_trainer(stand_in: str) -> bool:
    return stand_in.endswith((".yaml", ".yml"))


def names_a_learner(stand_in: str) -> bool:
    return stand_in not in ("", NO_STAND_IN) and not names_a_trainer(stand_in)


def declare(**traits: Any) -> Callable[[F], F]:
    def mark(scores: F) -> F:
        vars(scores)["_traits"] = Traits(**traits)
        return scores

    return mark


@dataclass(frozen=True)
class Orderer:
    """A function `scores(view, **parameters)`, or a class with `scores(self, view)`, under a name."""

    name: str
    definition: Callable[..., Any]
    parameters: Mapping[str, Any] = field(default_factory=dict)

    @functools.cached_property
    def traits(self) -> Traits:
        own = {key: getattr(self.definition, key) for key in ("needs", "proportional") if hasattr(self.definition, key)}
        traits = replace(getattr(self.definition, "_traits", Traits()), **own)
        if not isinstance(traits.needs, str) or traits.needs not in NEEDS:
            raise unknown(f"need of orderer '{self.name}',", traits.needs, NEEDS)
        return replace(traits, work="little") if traits.needs in ("nothing", "fits") and own else traits

    @property
    def is_reversed(self) -> bool:
        return bool(self.parameters.get("reverse"))

    @property
    def moves_classes(self) -> bool:
        if not self.traits.class_order:
            return False
        return bool(self.parameters.get("classes", "classes" not in inspect.signature(self.definition).parameters))

    def class_order(self, groups: Regrouping, engine: "LoopEngine | None", rng: np.random.Generator) -> tuple[int, ...]:
        """As numbers in `groups`, of whose parts the orderer sees only `train`."""
        seen = Regrouping(groups.classes, groups.problem, train=groups.parts["train"])
        return groups.order(cast(Callable[..., Any], self.traits.class_order)(seen, engine, rng, **self.parameters))

    def settled(self, names: Sequence[str]) -> "Orderer":
        """One of the same name that takes the tasks in this order."""

        @declare(needs="nothing", whole_order=True)
        def scores(view: View) -> list[int]:
            return [-names.index(view.tasks[task].name) for task in view.candidates]

        return Orderer(self.name, scores)

    def with_budget(self, trainings: int) -> "Orderer":
        """If it is a search, and was given none."""
        return replace(self, parameters={"budget": trainings, **self.parameters}) if self.traits.trainings else self

    def unfit(self, offers: Sequence[str]) -> str:
        """What it needs that a learner with these offers lacks, as in "a basis". Empty if nothing."""
        return "" if self.traits.needs in offers else NEEDS[self.traits.needs]

    def require(self, learner: str, offers: Sequence[str]) -> None:
        if lacking := self.unfit(offers):
            fix = "Choose another orderer"
            if not hasattr(self.definition, "_traits") and not hasattr(self.definition, "needs"):
                fix = 'If the orderer needs less, declare that, as in scores.needs = "loss"'
            raise TaskOrderError(f"Orderer '{self.name}' needs {lacking}, which learner '{learner}' lacks. {fix}.")

    def check(self, tasks: Sequence[str] | None = None) -> None:
        if self.traits.check:
            try:
                self.traits.check(tasks, **{key: value for key, value in self.parameters.items() if key != "reverse"})
            except (TaskOrderError, OSError) as error:
                raise TaskOrderError(f"Orderer '{self.name}': {error}") from None

    def peeking(self, peek: Callable[[Ints], Floats]) -> "Orderer":
        """With `peek`, if its role is to peek. Any other orderer never gets it."""
        return replace(self, parameters={**self.parameters, "peek": peek}) if self.traits.role == "peeks" else self

    def start(self) -> "Picker":
        """The orderer for one run: a class is made anew, so that no state passes between runs."""
        parameters = dict(self.parameters)
        reverse = "reverse" in parameters and "reverse" not in inspect.signature(self.definition).parameters
        reverse = reverse and parameters.pop("reverse")
        if not inspect.isclass(cast(object, self.definition)):
            scores = functools.partial(self.definition, **parameters)
        else:
            try:
                scores = self.definition(**parameters).scores
            except Exception as error:
                raise TaskOrderError(f"Orderer '{self.name}' failed to start: {describe(error)}") from error
        return Picker(self.name, scores, self.traits.proportional, reverse)


@dataclass
class Picker:
    """Checks an orderer's scores, and chooses from them.

    A tie goes to the first candidate. Tasks arrive in a seeded random order, so ties are seeded too.
    """

    name: str
    scores: Callable[[View], Any]
    proportional: bool = False
    reverse: bool = False
    step: int = 0

    def __call__(self, view: View) -> tuple[int, float]:
        """The position among the candidates of the task to learn, and its score."""
        self.step += 1
        try:
            scores = np.asarray(self.scores(view), dtype=np.float64)
        except Exception as error:
            raise self._fault(f"failed: {describe(error)}") from error
        if scores.shape != view.candidates.shape:
            raise self._fault(
                f"gave scores of shape {scores.shape}. Return one for each of {len(view.candidates)} candidates."
            )
        best = int(scores.argmax())  # the first NaN, if there is one
        if math.isnan(scores.item(best)):
            raise self._fault(f"scored task '{view.tasks[view.candidates[best]].name}' as NaN. Return numbers.")
        if self.proportional:
            best = self._draw(scores, view.rng)
        elif self.reverse:  # minus infinity means "not considered", in either direction
            best = int(np.where(scores == -np.inf, np.inf, scores).argmin())
        return best, scores.item(best) + 0.0  # never minus zero

    def _draw(self, weights: Floats, rng: np.random.Generator) -> int:
        totals = (weights.max() + weights.min() - weights if self.reverse else weights).cumsum()
        if weights[weights.argmin()] < 0 or not math.isfinite(totals[-1]):
            raise self._fault("gave a negative or infinite score. Drawing in proportion needs finite weights.")
        if totals[-1] == 0:
            return int(rng.integers(len(weights)))
        return int(totals.searchsorted(rng.random() * totals[-1], side="right"))

    def _fault(self, what: str) -> TaskOrderError:
        return TaskOrderError(f"Orderer '{self.name}', at step {self.step}, {what}")
