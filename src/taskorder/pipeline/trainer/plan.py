"""What a config with a trainer asks for: its tasks, its study, and the names of its states and scores."""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from taskorder.core.arrays import Floats
from taskorder.core.errors import TaskOrderError, unknown
from taskorder.core.fingerprint import digest
from taskorder.core.limits import check_size
from taskorder.core.problem import Problem
from taskorder.core.tasks import Task, pinned_names, present_first
from taskorder.data.regrouping import Group
from taskorder.learners.base.prefix_tree import PER_TASK, Order
from taskorder.orderers import RANDOM
from taskorder.orderers.base import Orderer, names_a_trainer
from taskorder.pipeline.plan.config import LOCAL, Config
from taskorder.pipeline.plan.costs import Needs
from taskorder.pipeline.plan.plan import Plan
from taskorder.pipeline.trainer import inputs
from taskorder.pipeline.trainer.dependencies import Dependencies
from taskorder.pipeline.trainer.folder import Trainings
from taskorder.pipeline.trainer.goal import Goal
from taskorder.pipeline.trainer.spec import SPLITS, Spec

if TYPE_CHECKING:  # a job that trains parses the Snakefile too, and needs neither
    from taskorder.experiment.budget.study import Study
    from taskorder.orderers.search.searches import Screen
    from taskorder.orderers.search.space import Space
    from taskorder.pipeline.trainer.rows import Rows

SCREEN_PER_TASK = 20  # trainings: the default for a trainer that stands in


def plan_of(config: Config, missing: Iterable[str] = ()) -> Plan:
    return (TrainerPlan if config["trainer"] else Plan)(config, missing)


class TrainerPlan(Plan):
    """It has no run groups. What it trains is known round by round. Making one reads no data, but `check` does."""

    @functools.cached_property
    def spec(self) -> Spec:
        return Spec.read(Path(self.config["trainer"]).expanduser())

    @functools.cached_property
    def trainings(self) -> Trainings:
        return Trainings(self.output.absolute() / "trainings")

    def check(self) -> None:
        self.plugins.check()
        self.check_data()
        if not self.datasets and not self.spec.tasks:
            raise TaskOrderError("There are no tasks. List 'tasks' in the trainer, or give a FILE with tasks.")
        check_size(len(self.spec.tasks), 0, retention=True)
        for spec in (plan.spec for plan in (self, *self.stand_ins.values())):
            spec.check(self.output)
            if not self.datasets and any(spec.takes(command, "rows") for command in ("train", "score")):
                raise TaskOrderError("The trainer takes {rows}, which come from a FILE with tasks. Give one.")
        self.require_answered()
        if self._at_hand:
            self.study()

    def require_answered(self) -> None:
        """Stop if stored scores may be out of date."""
        for plan in (self, *self.stand_ins.values()):
            plan.dependencies.require_answered()

    def begin(self) -> None:
        """Prepare the folder for jobs, once the run holds its lock."""
        self.trainings.root.mkdir(exist_ok=True)
        for dependencies in [plan.dependencies for plan in (self, *self.stand_ins.values())]:
            for path in dependencies.known:
                self.trainings.checkpoints.hand_over(path)
            for revision in dependencies.revisions.values():
                revision.save()
        self.trainings.checkpoints.delete_unfinished()

    @functools.cached_property
    def dependencies(self) -> Dependencies:
        ours = [self.output, Path(self.config["trainer"]).expanduser(), LOCAL]
        if self.spec.takes("train", "rows"):
            ours += [file for dataset in self.datasets for file in dataset.raw]
        return Dependencies(self.spec, self.trainings.root, ours, self.config["changes"])

    @property
    def hashes(self) -> dict[str, str]:
        """The hash of each command with all that it depends on."""
        return {command: revision.name for command, revision in self.dependencies.revisions.items()}

    @property
    def goal(self) -> Goal:
        return Goal(self.spec.lower_is_better, self.spec.scales)

    def is_current(self, step: str) -> bool:
        """An answer to a change of files is stored only once a run begins, so that must not be skipped."""
        return super().is_current(step) and (self.config["changes"] is None or self.dependencies.is_saved)

    def key(self, step: str) -> str:
        orderers = [member.hash for member in self.plugins.orderers.values()]
        names = [task.name for task in self.tasks] if self._at_hand else self.spec.tasks
        trainers = [
            (plan.hashes, plan.goal, plan.spec.rows, [plan.files_key(*pair) for pair in product(names, SPLITS)])
            for plan in (self, *self.stand_ins.values())
        ]
        return digest(
            super().key(step), trainers, names, self.config.get("first"), [each.key for each in self.datasets], orderers
        )

    @property
    def _at_hand(self) -> bool:
        """Whether the tasks are known with no download."""
        return not any(each.files for each in self.datasets)

    @functools.cached_property
    def gathering(self) -> Needs:
        return Needs(max([1_000, *(each.megabytes for each in self.datasets)]), 15)

    @functools.cached_property
    def rows(self) -> "Rows | None":
        from taskorder.pipeline.trainer.rows import Rows

        return Rows(self.datasets[0], self.config) if self.datasets else None

    @functools.cached_property
    def tasks(self) -> list[Task]:
        """With their training rows, if there are any."""
        if not self.rows:
            return [Task(name, np.empty((0, 0)), []) for name in self.spec.tasks]
        known = {task.name: task for task in self.rows.parts.train}
        for name in (name for name in self.spec.tasks if name not in known):
            raise unknown("task in the trainer,", name, list(known)[:20])
        check_size(len(self.spec.tasks or known), 0, retention=True)
        return [known[name] for name in self.spec.tasks or known]

    @property
    def notes(self) -> list[str]:
        from taskorder.report.verdicts import sorted_groups

        taken = "Your commands get all of the table's columns. What follows is about its split, and what orderers see."
        shipped = self.datasets and self.datasets[0].shipped
        notes = [taken, *self.rows.notes] if self.rows and (not shipped or shipped.holds) else []
        return notes + [sorted_groups(self.space.names)] * bool(self.rows and self.rows.dealt and not self.space.groups)

    @functools.cached_property
    def orderers(self) -> dict[str, Orderer]:
        names = [name for name in self.config["orderers"] if name != RANDOM] or [RANDOM]
        return {name: self.plugins.orderers[name].orderer for name in names}

    @functools.cached_property
    def space(self) -> "Space":
        from taskorder.experiment.budget.proposals import space_of

        problem, groups = self.rows.parts.problem if self.rows else Problem("squared", protocol="retention"), None
        names = [task.name for task in self.tasks]
        first = problem.first or pinned_names(self.config.get("first", ()), names)
        problem = replace(problem, first=present_first(first, names))
        if any(orderer.moves_classes for orderer in self.orderers.values()):
            if not self.rows or self.spec.tasks:
                raise TaskOrderError(
                    "To move classes, give a FILE with classes_per_task, and no 'tasks' in the trainer."
                )
            groups = self.rows.parts.regrouping()
        return space_of(self.tasks, problem, self.config["seed"], groups)

    @functools.cached_property
    def stand_ins(self) -> "dict[str, StandInPlan]":
        """By orderer."""
        named = {name: each.parameters.get(each.traits.learner_in, "") for name, each in self.orderers.items()}
        return {
            name: StandInPlan(self, self.orderers[name], path) for name, path in named.items() if names_a_trainer(path)
        }

    def screens_for(self, study: "Study[State]") -> "list[StandInPlan]":
        """A search that tries every order has no use for its stand-in."""
        return [plan for name, plan in self.stand_ins.items() if study.searches[name].budget]

    @functools.cached_property
    def _proposals(self) -> dict[str, Any]:
        from taskorder.experiment.budget.proposals import proposal

        screens = {name: plan.screen for name, plan in self.stand_ins.items()}
        return {name: proposal(each, self.space, screens.get(name)) for name, each in self.orderers.items()}

    @property
    def budget(self) -> int:
        return self.config["budget"] or PER_TASK * len(self.tasks)

    def study(self, guess: bool = False) -> "Study[State]":
        return self._study(guess, confirms=not self._is_spent_on_search)

    def _study(self, guess: bool, confirms: bool) -> "Study[State]":
        from taskorder.experiment.budget.study import Study

        trainer = functools.partial(CommandTrainer, self, guess)
        seed = self.config["seed"]
        seeds = self.config["repeats"] if self.spec.takes("train", "seed") else 1
        return Study(self.space, self._proposals, trainer, self.budget, seed, seeds, self.goal.scales, confirms)

    @functools.cached_property
    def _is_spent_on_search(self) -> bool:
        """Whether release 0.3.0, which held nothing back, has searched here beyond what the search would now get.

        That search then goes on as it began, since confirming it would exceed the budget.
        """
        share = self.budget - self._study(guess=True, confirms=True).confirming
        if share == self.budget or not self.trainings.root.exists():
            return False
        study = self._study(guess=True, confirms=False)
        spent = 0
        for round_ in study.rounds():
            states = dict(round_.train())
            scorings = [self.trainings.scoring(self.scores_key(state, "validation")) for state in states.values()]
            # Release 0.3.0 stored its scores without `equals_init`.
            released = [scoring for scoring in scorings if scoring and "equals_init" not in scoring]
            spent += len(released)
            if spent > share or len(released) < len(states):
                break
            for prefix, state in states.items():
                study.record(round_, prefix, state)
        return spent > share

    def rows_of(self, task: int) -> "str | Group":
        return (
            self.space.groups.groups[task] if self.space.groups and task >= len(self.tasks) else self.space.names[task]
        )

    @functools.cache  # noqa: B019 - a plan lasts as long as its process
    def rows_key(self, task: int, split: str) -> str:
        taken = self.rows and self.spec.takes("train" if split == "train" else "score", "rows")
        return self.rows.key(self.rows_of(task), split, self.spec.rows) if self.rows and taken else ""

    def rows_file(self, task: int, split: str) -> Path:
        return self.trainings.rows(self.rows_key(task, split), self.spec.rows)

    @functools.cache  # noqa: B019
    def files_key(self, task: str, split: str) -> str:
        return inputs.key(inputs.named_by_task(self.spec, task, split))

    def task_key(self, task: int, split: str) -> list[str]:
        """Of all that is this task's alone."""
        return [name := self.space.names[task], self.rows_key(task, split), self.files_key(name, split)]

    @functools.cache  # noqa: B019
    def scores_key(self, state: "State", split: str) -> str:
        return digest(state.name, self.hashes["score"], split, [self.task_key(task, split) for task in state.order])


class StandInPlan(TrainerPlan):
    """A cheaper trainer, on the tasks and in the folder of the real one. It only searches, under one seed."""

    def __init__(self, real: TrainerPlan, orderer: Orderer, path: str) -> None:
        options = {key: value for key, value in orderer.parameters.items() if key in ("reverse", "classes")}
        super().__init__(real.config | {"trainer": path, "repeats": 1})
        self.real, self.screening = real, orderer.parameters.get("screen")
        self.orderers = {orderer.name: replace(orderer, parameters=options)}

    rows = property(lambda self: self.real.rows)
    tasks = property(lambda self: self.real.tasks)
    space = property(lambda self: self.real.space)

    @property
    def goal(self) -> Goal:
        """It has the real trainer's scales, unless it states its own."""
        return Goal(self.spec.lower_is_better, self.spec.scales or self.real.spec.scales)

    @property
    def budget(self) -> int:
        return max(self.screening or SCREEN_PER_TASK * len(self.tasks), len(self.tasks))

    def study(self, guess: bool = False) -> "Study[State]":
        (study := super().study(guess)).is_tested = False
        return study

    def screen(self) -> "Screen":
        """Once its jobs are done."""
        study = self.study()
        study.replay()
        return next(iter(study.searches.values())).as_screen()


class State(NamedTuple):
    name: str
    order: Order


class CommandTrainer:
    """Jobs do its work: `train` only names the states, and `score` reads what they left. With `guess`, 0 stands in."""

    stack_size = 10**9

    def __init__(self, plan: TrainerPlan, guess: bool, seed: int) -> None:
        self.plan, self.guess = plan, guess
        self.start = State(digest(plan.hashes["train"], seed if plan.spec.takes("train", "seed") else None), ())

    def train(self, states: Sequence[State], tasks: Sequence[int]) -> list[State]:
        return [
            State(digest(state.name, self.plan.task_key(task, "train")), (*state.order, task))
            for state, task in zip(states, tasks, strict=True)
        ]

    def score(self, state: State, rows: str, tasks: Sequence[int]) -> Floats:
        found = self.plan.trainings.scores(self.plan.scores_key(state, rows)) if state.order else []
        if found is None and not self.guess:
            raise TaskOrderError("Some scores have gone while the workflow ran. Run it again.")
        by_task = dict(zip(state.order, found or [0.0] * len(state.order), strict=True))
        scores = np.array([by_task.get(task, np.nan) for task in tasks])
        return -scores if self.plan.spec.lower_is_better else scores
