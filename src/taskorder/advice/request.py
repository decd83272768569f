"""What a user asks of `advise`, `order` or `compare`, and the tuning that follows from it."""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from taskorder.core.errors import TaskOrderError
from taskorder.core.params import Params, params_text
from taskorder.core.problem import Problem
from taskorder.core.tasks import TaskSet
from taskorder.data.heads import pose
from taskorder.data.protocols import AS_AMOUNTS, AS_LABELS, as_learned, as_tested
from taskorder.data.sample import sample
from taskorder.experiment.choice import Choice
from taskorder.experiment.prepared_split import PreparedSplit, Preparer
from taskorder.experiment.scenario import Scenario, standardises
from taskorder.experiment.tuning import Tuner
from taskorder.learners.base.learner import Learner
from taskorder.learners.registry import from_class, load
from taskorder.learners.user.isolation import one_thread
from taskorder.orderers.base import Orderer
from taskorder.pipeline.plan.config import defaults, finite

T = TypeVar("T")

AUTO = "auto"
AUTO_AMONG = {
    "transfer": (("ella", "random_effects"), ("linear", "network")),
    "retention": (("network",), ("ella",)),
}
"""`auto` chooses within the first of these groups in which some learner fits the data and the orderers."""
QUICK_BASIS = 800  # unless k is given, the grid keeps (features + 1) * k below this, for speed


class Listener:
    """Hears how the work goes. This one only keeps the notes."""

    def __init__(self) -> None:
        self.notes: list[str] = []

    def say(self, note: str) -> None:
        self.notes.append(note)

    def planned(self, cost: str) -> None:
        """The work has not begun. `cost` is empty unless it has a budget."""

    def ordered(self, order: list[str], scores: list[float]) -> None:
        """The order is known. What it is worth takes longer."""

    @contextmanager
    def job(self, description: str, steps: int) -> Iterator[Callable[[], object]]:
        """It gives what to call after each step."""
        yield lambda: None

    def track(self, description: str, items: Iterable[T], steps: int) -> Iterator[T]:
        with self.job(description, steps) as advance:
            for item in items:
                yield item
                advance()


@dataclass(frozen=True)
class Request:
    """`ella` holds --k, --ridge, --mu and --lam."""

    tasks: TaskSet
    scale: bool | None = None
    seed: int = 0
    protocol: str = "transfer"
    heads: str = "shared"
    ella: dict[str, Any] = field(default_factory=dict)
    listener: Listener = field(default_factory=Listener)
    dataset: str = "tasks"
    _choices: dict[str, Choice] = field(default_factory=dict, init=False, repr=False, compare=False)

    @functools.cached_property
    def problem(self) -> Problem:
        return pose(self.tasks, self.heads, self.protocol)[1]

    @property
    def preset(self) -> str:
        """Whose settings stand for all that no option gives."""
        return "retention" if self.problem.retention else "quick"

    @functools.cached_property
    def grid(self) -> dict[str, Any]:
        """ELLA's default grid, with each value that the user gave in the place of its axis."""
        try:
            given = {name: finite(self.ella[name]) for name in self.ella_options if name != "k"}
        except ValueError:
            raise TaskOrderError("--ridge, --mu and --lam take numbers, such as 0.01 or e^-5.") from None
        full, most = defaults("quick")["grid"], max(1, QUICK_BASIS // (self.tasks._width + 1))
        pairs = {(given.get("mu", pair["mu"]), given.get("lam", pair["lam"])) for pair in full["penalties"]}
        return {
            "k": [self.ella["k"]] if "k" in self.ella_options else [k for k in full["k"] if k <= most],
            "ridge": [given["ridge"]] if "ridge" in given else full["ridge"],
            "penalties": [{"mu": mu, "lam": lam} for mu, lam in sorted(pairs)],
        }

    @functools.cached_property
    def tested(self) -> TaskSet:
        return as_tested(self.tasks, self.protocol)

    @functools.cached_property
    def sample(self) -> TaskSet:
        return sample(self.tested, self.seed)

    @functools.cached_property
    def prepare(self) -> Preparer:
        """Many learners and lines are tuned on the same few splits."""
        return functools.lru_cache(2 * self.tuning["splits"])(PreparedSplit.of)

    @functools.cached_property
    def tuning(self) -> dict[str, Any]:
        return {key: defaults(self.preset)["tuning"][key] for key in ("splits", "repeats", "measure")}

    def suited_to(self, asked: Sequence[str | type | None]) -> "Request":
        """A target that may hold labels does so under retention, unless a learner that is asked for takes none."""
        labelled = replace(self, tasks=as_learned(self.tasks, self.protocol))
        if labelled.tasks is self.tasks:
            return self
        if any(learner.unfit(labelled.problem) for name in asked for learner in labelled.learners(name)):
            (amounts := self.tasks._holding(self.tasks))._may_be_labels = False
            return replace(self, tasks=amounts)
        self.listener.notes = [*(note for note in self.listener.notes if not note.startswith(AS_AMOUNTS)), AS_LABELS]
        return labelled

    def learners(self, asked: str | type | None, orderers: Sequence[Orderer] = ()) -> list[Learner]:
        """The one asked for, or all that `auto` chooses among. With none asked for, ELLA's options mean ELLA."""
        if asked is None or (asked == AUTO and self.problem.retention):
            asked = "ella" if self.ella_options else AUTO
        if asked != AUTO:
            self.check(learner := load(asked) if isinstance(asked, str) else from_class(asked.__name__, asked, {}))
            return [learner]
        groups = [list(map(load, names)) for names in AUTO_AMONG[self.protocol]]
        fitting = ([learner for learner in group if self.fits(learner, orderers)] for group in groups)
        return next(filter(None, fitting), None) or self.learners(groups[0][0].name)  # whose faults are then named

    @property
    def ella_options(self) -> list[str]:
        return [flag for flag, value in self.ella.items() if value is not None]

    def check_options(self, learners: Sequence[Learner]) -> None:
        if (given := self.ella_options) and not any(learner.configured for learner in learners):
            raise TaskOrderError(f"--{given[0]} is ELLA's. Give another learner's in its name, as in NAME[tau=0.1].")
        if self.problem.retention and all(learner.configured for learner in learners):
            self.listener.say(
                "ELLA keeps a model for each task, so it forgets little. For one model, choose the learner network."
            )

    def fits(self, learner: Learner, orderers: Sequence[Orderer] = ()) -> bool:
        try:
            self.check(learner)
        except TaskOrderError:  # the data are too large for it
            return False
        return not (learner.unfit(self.problem) or any(orderer.unfit(learner.offers) for orderer in orderers))

    def check(self, learner: Learner) -> None:
        for params in self.param_grid(learner):
            learner.check(params, len(self.tasks), self.tasks._width)

    def param_grid(self, learner: Learner) -> list[Params]:
        return learner.param_grid({"grid": self.grid})

    def scales(self, takes_raw_data: bool) -> bool:
        return standardises("auto" if self.scale is None else self.scale, takes_raw_data, self.tasks._shipped)

    def scenario(self, learner: Learner) -> Scenario:
        return Scenario(scale=self.scales(learner.takes_raw_data), protocol=self.protocol, heads=self.heads)

    def tuner(self, scenario: Scenario) -> Tuner:
        """With the workflow's rule, and on its tuning splits."""
        return Tuner(self.sample, scenario, self.seed, **self.tuning, prepare=self.prepare)

    def params(self, learner: Learner) -> Params:
        options = self._options(learner)
        return options[0] if len(options) == 1 else self._choice(learner).params

    def best(self, learners: Sequence[Learner]) -> Learner:
        """The one that tunes best."""
        if len(learners) == 1:
            return learners[0]
        best = max(self.tunable(learners) or learners, key=lambda learner: self._choice(learner).performance)
        self.listener.say(f"{best.name} tunes best, of {', '.join(learner.name for learner in learners)}.")
        return best

    def tunable(self, learners: Sequence[Learner]) -> list[Learner]:
        """Without those that fail on these data, as a network does that diverges."""
        found = []
        for learner in learners:
            with suppress(TaskOrderError):
                self._choice(learner)
                found.append(learner)
        return found

    def say_choice(self, learner: Learner, params: Params, whose: str = "") -> None:
        data = ", on standardised data" if self.scales(learner.takes_raw_data) else ""
        self.listener.say(f"Chose {params_text(params)}{whose}, of {len(self.param_grid(learner))} settings{data}.")

    def _options(self, learner: Learner) -> list[Params]:
        """In the grid's order, where neighbours share what is prepared."""
        param_grid = self.param_grid(learner)
        preferred = learner.preferred(param_grid, *self.tuner(self.scenario(learner)).size)
        return [params for params in param_grid if params in preferred]

    def _choice(self, learner: Learner) -> Choice:
        if learner.name not in self._choices:
            tuner, param_grid = self.tuner(self.scenario(learner)), self._options(learner)
            runs = tuner.splits * tuner.repeats * len(param_grid)
            with self.listener.job(f"Tuning {learner.name}", runs) as advance, one_thread():
                self._choices[learner.name] = tuner.choose(learner, param_grid, advance)
        return self._choices[learner.name]
