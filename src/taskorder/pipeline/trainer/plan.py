"""What a config with a trainer asks for: rounds of trainings, less all that is on disk, and then the results."""

import functools
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from taskorder.core.arrays import Floats
from taskorder.core.errors import TaskOrderError, unknown
from taskorder.core.files import atomic_write
from taskorder.core.fingerprint import digest
from taskorder.core.problem import Problem
from taskorder.core.tasks import Task
from taskorder.learners.base.prefix_tree import Order
from taskorder.orderers import RANDOM
from taskorder.orderers.base import Orderer
from taskorder.pipeline.plan.config import Config
from taskorder.pipeline.plan.costs import Needs
from taskorder.pipeline.plan.plan import Plan
from taskorder.pipeline.trainer import inputs
from taskorder.pipeline.trainer.folder import Trainings, folder_stamp, stamp
from taskorder.pipeline.trainer.spec import Spec

if TYPE_CHECKING:  # a job that trains parses the Snakefile too, and needs neither
    from taskorder.experiment.budget.study import Round, Study
    from taskorder.pipeline.trainer.rows import Rows

SPLITS = ("train", "validation", "test")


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
        self.spec.check(self.output)
        self.plugins.check()
        self.check_data()
        if not self.datasets and not self.spec.tasks:
            raise TaskOrderError("There are no tasks. List 'tasks' in the trainer, or give a FILE with tasks.")
        if not self.datasets and any(self.spec.takes(command, "rows") for command in ("train", "score")):
            raise TaskOrderError("The trainer takes {rows}, which come from a FILE with tasks. Give one.")
        if self._at_hand:
            self.study()

    @functools.cached_property
    def hashes(self) -> dict[str, str]:
        spec = self.spec
        return {
            "train": digest(spec.train, spec.start, inputs.key(inputs.named(spec, "train"), inputs.listed(spec))),
            "score": digest(spec.score, inputs.key(inputs.named(spec, "score"))),
        }

    @functools.cached_property
    def stamps(self) -> dict[str, dict[str, Any]]:
        """By these, a job sees whether a file has changed since it was hashed."""
        files = {command: inputs.named(self.spec, command) for command in ("train", "score")}
        for task, split in product(self.tasks, SPLITS):
            files["train" if split == "train" else "score"] |= inputs.named_by_task(self.spec, task.name, split)
        stamps: dict[str, Any] = {name: {str(path): stamp(path) for path in own} for name, own in files.items()}
        return stamps | {"inputs": {str(path): folder_stamp(path) for path in inputs.listed(self.spec)}}

    def key(self, step: str) -> str:
        orderers = [member.hash for member in self.plugins.orderers.values()]
        names = [task.name for task in self.tasks] if self._at_hand else self.spec.tasks
        data = [each.key for each in self.datasets], [self.files_key(*pair) for pair in product(names, SPLITS)]
        return digest(super().key(step), self.hashes, names, self.spec.lower_is_better, data, orderers)

    @property
    def _at_hand(self) -> bool:
        """Whether the tasks are known with no download."""
        return not any(each.files for each in self.datasets)

    @functools.cached_property
    def gathering(self) -> Needs:
        return Needs(max([800, *(each.megabytes for each in self.datasets)]), 15)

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
        return [known[name] for name in self.spec.tasks or known]

    @property
    def notes(self) -> list[str]:
        taken = "Your commands get all of the table's columns. What follows is about its split, and what orderers see."
        return [taken, *self.rows.notes] if self.rows and not self.datasets[0].shipped else []

    @property
    def orderers(self) -> dict[str, Orderer]:
        names = [name for name in self.config["orderers"] if name != RANDOM] or [RANDOM]
        return {name: self.plugins.orderers[name].orderer for name in names}

    @functools.cached_property
    def _proposals(self) -> dict[str, Any]:
        from taskorder.experiment.budget.proposals import proposal

        problem = self.rows.parts.problem if self.rows else Problem("squared", protocol="retention")
        return {name: proposal(each, self.tasks, problem, self.config["seed"]) for name, each in self.orderers.items()}

    def study(self, guess: bool = False) -> "Study[State]":
        from taskorder.experiment.budget.study import PER_TASK, Study

        config, names = self.config, [task.name for task in self.tasks]
        seeds = config["repeats"] if self.spec.takes("train", "seed") else 1
        trainer = functools.partial(CommandTrainer, self, guess)
        return Study(names, self._proposals, trainer, config["budget"] or PER_TASK * len(names), config["seed"], seeds)

    @functools.cache  # noqa: B019 - a plan lasts as long as its process
    def rows_key(self, task: int, split: str) -> str:
        taken = self.rows and self.spec.takes("train" if split == "train" else "score", "rows")
        return self.rows.key(self.tasks[task].name, split) if self.rows and taken else ""

    @functools.cache  # noqa: B019
    def files_key(self, task: str, split: str) -> str:
        return inputs.key(inputs.named_by_task(self.spec, task, split))

    def task_key(self, task: int, split: str) -> list[str]:
        """Of all that is this task's alone."""
        return [name := self.tasks[task].name, self.rows_key(task, split), self.files_key(name, split)]

    def scores_key(self, state: "State", split: str) -> str:
        return digest(state.name, self.hashes["score"], split, [self.task_key(task, split) for task in state.order])

    def write_rows(self) -> None:
        import pyarrow.parquet as pq

        for task, split in product(range(len(self.tasks)), SPLITS):
            if self.rows and (key := self.rows_key(task, split)) and not self.trainings.rows(key).exists():
                with atomic_write(self.trainings.rows(key)) as temporary:
                    pq.write_table(self.rows.table(self.tasks[task].name, split), temporary)

    def rounds(self, study: "Study[State]") -> Iterator[tuple["Round[State]", dict[str, Any]]]:
        """Those that have work left, each with its round.json. Its jobs must be done before the next is asked for."""
        stamps, finals = self.stamps, dict[Order, State]()
        for round_ in study.rounds():
            states = dict(round_.tree.train(round_.orders))
            finals |= states if round_.seed == study.seed else {}
            if steps := self._steps(round_.seed, states):
                contenders = {
                    finals[order].name: self.scores_key(finals[order], "validation") for order in study.contenders
                }
                work = {name: getattr(self.spec, name) for name in ("train", "score", "start", "timeout")}
                work |= {"folder": str(self.spec.folder), "trainings": str(self.trainings.root), "stamps": stamps}
                work |= {"contenders": contenders, "sign": study.sign * (-1 if self.spec.lower_is_better else 1)}
                yield round_, work | {"keep": list(self.trainings.winners.values()), "steps": steps}
            for prefix, state in states.items():
                study.record(round_, prefix, state)

    def _steps(self, seed: int, states: dict[Order, "State"]) -> dict[str, Any]:
        """A state is trained if it has no checkpoint, and lacks scores or is the start of one that is trained."""
        present, parents, steps = self.trainings.checkpoints(), set[Order](), {}

        def rows(task: int, split: str) -> str:
            return str(self.trainings.rows(self.rows_key(task, split)))

        for order in sorted(states, key=len, reverse=True):
            chooses = len(order) == len(self.tasks) and seed == self.config["seed"]
            state, splits = states[order], ["validation"] * chooses + ["test"]
            keys = {split: self.scores_key(state, split) for split in splits}
            lacking = [split for split in splits if self.trainings.scores(keys[split]) is None]
            trained = bool(lacking or order in parents) and state.name not in present
            parents.update([order[:-1]] * trained)
            if lacking or trained:
                steps[state.name] = {
                    "order": [self.tasks[task].name for task in order],
                    "seed": seed,
                    "trained": trained,
                    "parent": states[order[:-1]].name if trained and order[1:] else "",
                    "rows": rows(order[-1], "train"),
                    "score": {
                        split: {"key": keys[split], "rows": [rows(t, split) for t in order]} for split in lacking
                    },
                }
        return steps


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

    def score(self, state: State, rows: str) -> Floats:
        found = self.plan.trainings.scores(self.plan.scores_key(state, rows)) if state.order else []
        if found is None and not self.guess:
            raise TaskOrderError("Some scores have gone while the workflow ran. Run it again.")
        scores = np.full(len(self.plan.tasks), np.nan)
        scores[list(state.order)] = found or 0.0
        return -scores if self.plan.spec.lower_is_better else scores
