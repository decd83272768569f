"""The names of a trainer's checkpoints, scores and files of rows. Each is a hash of all that it depends on."""

import functools
import math
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from taskorder.core.arrays import Floats
from taskorder.core.errors import TaskOrderError
from taskorder.core.fingerprint import digest
from taskorder.core.strategies import MERGING, Strategy
from taskorder.data.regrouping import Group
from taskorder.experiment.budget.recipes import Recipe, Steps
from taskorder.experiment.budget.strategies import Strategies
from taskorder.learners.base.prefix_tree import Order
from taskorder.pipeline.trainer.dependencies import Dependencies
from taskorder.pipeline.trainer.folder import Scoring, Trainings
from taskorder.pipeline.trainer.mixing import rows_for
from taskorder.pipeline.trainer.round_file import ToScore

if TYPE_CHECKING:  # a job that trains parses the Snakefile too, and needs no rows
    from taskorder.pipeline.trainer.rows import Rows


class NamedState(NamedTuple):
    """The model after a path of steps. It may or may not be on disk."""

    name: str
    steps: Steps
    seed: int

    @property
    def recipe(self) -> Recipe:
        return Recipe.of(self.steps)


class Naming:
    """The names for one trainer. `rows` is None if there is no FILE."""

    def __init__(
        self, dependencies: Dependencies, strategies: Strategies, rows: "Rows | None", trainings: Trainings
    ) -> None:
        self.dependencies = dependencies
        self.spec = dependencies.spec
        self.hashes = dependencies.hashes
        self.strategies = strategies
        self.space = strategies.space
        self.rows = rows
        self.trainings = trainings
        # Cached methods would refer back to this object, and so keep its rows in memory.
        self._scorings: dict[tuple[NamedState, str], list[ToScore]] = {}
        self._task_keys: dict[tuple[int, str], list[str]] = {}
        self._rows_keys: dict[tuple[int, str], str] = {}

    def start(self, seed: int) -> NamedState:
        """Return the state before any task."""
        return NamedState(digest(self.hashes["train"], seed if self.spec.takes("train", "seed") else None), (), seed)

    def after(self, state: NamedState, step: int) -> NamedState:
        """Return the state that has gone on by one step."""
        steps = (*state.steps, step)
        recipe = Recipe.of(steps)
        if recipe.strategy == Strategy.SEQUENCE:
            name = digest(state.name, self._task_key(step, "train"))
        elif recipe.strategy in MERGING:
            sources = [self.state(source, state.seed).name for source in self.strategies.sources(steps)]
            name = digest(self.hashes["merge"], sources)
        else:
            tasks = [self._task_key(task, "train") for task in self.strategies.learned(steps)]
            name = digest(state.name, recipe.strategy, tasks, self._mixture_key(steps, state.seed))
        return NamedState(name, steps, state.seed)

    def state(self, steps: Steps, seed: int) -> NamedState:
        """Return the state after a whole path."""
        return functools.reduce(self.after, steps, self.start(seed))

    def scorings(self, state: NamedState, split: str) -> list[ToScore]:
        """Return the parts in which a state's scores on a split are stored.

        The first has the tasks learned. Each task that is only scored has a part of its own, so that it can be added
        to the goal, or taken from it, with no loss of other scores.
        """
        if (state, split) not in self._scorings:
            parts = [self.strategies.learned(state.steps), *((task,) for task in self.space.unlearned)]
            self._scorings[state, split] = [self._part(state.name, tasks, split) for tasks in parts]
        return self._scorings[state, split]

    def keys(self, state: NamedState, split: str) -> list[str]:
        return [part.key for part in self.scorings(state, split)]

    def scoring(self, state: NamedState, split: str) -> Scoring | None:
        """Return a state's stored scores on the tasks that it has learned, if there are any."""
        return self.trainings.scoring(self.keys(state, split)[0])

    @property
    def start_scoring(self) -> ToScore:
        """The test scores of the trainer's `start`, which are the same under every seed."""
        model = digest("start", self.hashes["train"])
        return self._part(model, self.space.numbers + self.space.unlearned, "test")

    def _part(self, state: str, tasks: Order, split: str) -> ToScore:
        key = digest(state, self.hashes["score"], split, [self._task_key(task, split) for task in tasks])
        rows = [str(self._rows_file(task, split)) for task in tasks]
        return ToScore(split, key, self.space.names_of(tasks), rows)

    def training_rows(self, state: NamedState) -> Path:
        """Return the file of the rows that a state's last step learns."""
        if state.recipe.strategy == Strategy.SEQUENCE:
            return self._rows_file(state.steps[-1], "train")
        return self.trainings.rows(self._mixture_key(state.steps, state.seed), self.spec.rows)

    def write_training_rows(self, state: NamedState) -> None:
        """Write the file of `training_rows`, if the command takes it and it is not there."""
        strategy = state.recipe.strategy
        file = self.training_rows(state)
        if strategy == Strategy.SEQUENCE:
            self.write_rows(state.steps[-1], "train")
        elif self.rows and self._mixture_key(state.steps, state.seed) and not file.exists():
            names = self.space.names_of(self.strategies.learned(state.steps))
            tasks = {name: self.rows.places(name, "train") for name in names}
            self.rows.write(rows_for(strategy, tasks, self.spec.replay, state.seed), self.spec.rows, file)

    def write_rows(self, task: int, split: str) -> None:
        """Write the file of a task's rows, if a command takes it and it is not there."""
        file = self._rows_file(task, split)
        if self.rows and self._rows_key(task, split) and not file.exists():
            self.rows.write(self.rows.places(self._name_or_classes(task), split), self.spec.rows, file)

    def _rows_file(self, task: int, split: str) -> Path:
        return self.trainings.rows(self._rows_key(task, split), self.spec.rows)

    def _mixture_key(self, steps: Steps, seed: int) -> str:
        """Return the hash of the rows of several tasks that a step learns, or "" if it gets no such file."""
        strategy = Recipe.of(steps).strategy
        if strategy in MERGING or not self.spec.takes("train", "rows"):
            return ""
        tasks = [self._task_key(task, "train") for task in self.strategies.learned(steps)]
        share = None if strategy == Strategy.MIXED else float(self.spec.replay)
        return digest(strategy, tasks, share, seed)

    def _task_key(self, task: int, split: str) -> list[str]:
        """Return the hashes of all that is this task's alone."""
        if (task, split) not in self._task_keys:
            name = self.space.names[task]
            self._task_keys[task, split] = [
                name,
                self._rows_key(task, split),
                self.dependencies.key_of_task(name, split),
            ]
        return self._task_keys[task, split]

    def _rows_key(self, task: int, split: str) -> str:
        if (task, split) not in self._rows_keys:
            self._rows_keys[task, split] = self._hash_rows(task, split)
        return self._rows_keys[task, split]

    def _hash_rows(self, task: int, split: str) -> str:
        """Return "" unless the command of this split takes rows."""
        command = "train" if split == "train" else "score"
        if not (self.rows and self.spec.takes(command, "rows")):
            return ""
        return self.rows.key(self._name_or_classes(task), split, self.spec.rows)

    def _name_or_classes(self, task: int) -> str | Group:
        """Return a task's name, or its classes if a search has made it."""
        if self.space.groups and task >= len(self.space.tasks):
            return self.space.groups.groups[task]
        return self.space.names[task]


class CommandTrainer:
    """The `Trainer` of a user's commands. Jobs do the work, so `train` only names states, and `score` reads the disk.

    If it `guesses`, a score that is not yet there is taken as 0. That serves to forecast a study's cost.
    """

    stack_size = 10**9

    def __init__(self, naming: Naming, seed: int, guesses: bool) -> None:
        self.naming = naming
        self.guesses = guesses
        self.start = naming.start(seed)

    def train(self, states: Sequence[NamedState], tasks: Sequence[int]) -> list[NamedState]:
        return [self.naming.after(state, step) for state, step in zip(states, tasks, strict=True)]

    def score(self, state: NamedState, split: str, tasks: Sequence[int]) -> Floats:
        printed = self._printed(state, split) if state.steps else self._printed_at_start()
        scores = [printed.get(name, math.nan) for name in self.naming.space.names_of(tuple(tasks))]
        return self.naming.spec.metric.sign * np.array(scores)

    def _printed(self, state: NamedState, split: str) -> dict[str, float]:
        printed: dict[str, float] = {}
        for part in self.naming.scorings(state, split):
            scoring = self.naming.trainings.scoring(part.key)
            if not (scoring or self.guesses):
                raise TaskOrderError("Some scores have gone while the workflow ran. Run it again.")
            printed |= scoring.by_task if scoring else dict.fromkeys(part.tasks, 0.0)
        return printed

    def _printed_at_start(self) -> dict[str, float]:
        """Return nothing while the start has no scores. No choice depends on those, so no round waits for them."""
        scoring = self.naming.trainings.scoring(self.naming.start_scoring.key) if self.naming.spec.start else None
        return scoring.by_task if scoring else {}
