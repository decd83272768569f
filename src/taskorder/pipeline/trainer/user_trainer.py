"""One trainer file, set up for its study: its tasks, its goal, its strategies and its budget.

Every cluster job parses the Snakefile, and so imports this. The heavy modules are imported only where they are used.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from taskorder.core.errors import TaskOrderError, unknown
from taskorder.core.fingerprint import digest
from taskorder.core.limits import check_size
from taskorder.core.objective import Objective
from taskorder.core.problem import Problem
from taskorder.core.strategies import Strategy
from taskorder.core.tasks import Task, pinned_names, present_first
from taskorder.experiment.budget.strategies import ORDERS_AT_ONCE, Strategies
from taskorder.learners.base.prefix_tree import SEARCH_ORDERS
from taskorder.orderers.base import Orderer, names_a_trainer
from taskorder.pipeline.plan.config import LOCAL, Config
from taskorder.pipeline.plan.datasets import Dataset
from taskorder.pipeline.trainer.dependencies import Dependencies
from taskorder.pipeline.trainer.folder import Trainings
from taskorder.pipeline.trainer.naming import CommandTrainer, NamedState, Naming
from taskorder.pipeline.trainer.spec import SPLITS, Spec
from taskorder.pipeline.trainer.support import chosen_strategies

if TYPE_CHECKING:
    from taskorder.experiment.budget.proposals import Proposal
    from taskorder.experiment.budget.study import Study
    from taskorder.orderers.search.searches import Screen
    from taskorder.orderers.search.space import Space
    from taskorder.pipeline.trainer.rows import Rows

STAND_IN_ORDERS = 20
"""By default, a trainer that stands in gets the trainings of so many orders."""
MAX_TASKS_SHOWN = 20


@dataclass
class Setting:
    """What all trainers of a config have in common."""

    config: Config
    dataset: Dataset | None
    """The FILE, if one is given."""
    orderers: dict[str, Orderer]
    has_several_trainers: bool

    @functools.cached_property
    def rows(self) -> "Rows | None":
        from taskorder.pipeline.trainer.rows import Rows

        return Rows(self.dataset, self.config) if self.dataset else None


class UserTrainer:
    """`name` is what the results call it. Making one reads nothing."""

    is_tested = True
    """Whether its checkpoints get test scores."""

    def __init__(self, setting: Setting, path: Path, name: str, trainings: Trainings) -> None:
        self.setting = setting
        self.config = setting.config
        self.orderers = setting.orderers
        self.path = path
        self.name = name
        self.trainings = trainings

    @functools.cached_property
    def spec(self) -> Spec:
        return Spec.read(self.path)

    @property
    def objective(self) -> Objective:
        """With the tasks by name."""
        return self.spec.goal.objective

    @functools.cached_property
    def dependencies(self) -> Dependencies:
        ours = [Path(self.config["output"]), self.path, LOCAL]
        if self.setting.dataset and self.spec.takes("train", "rows"):
            ours += self.setting.dataset.raw
        return Dependencies(self.spec, self.trainings.root, ours, self.config["changes"])

    def within_results(self, path: Path) -> str:
        """Return a path of its trainings as the provenance holds it, so that the result folder may move."""
        return path.relative_to(Path(self.config["output"]).absolute()).as_posix()

    def check(self) -> None:
        """Refuse what is wrong with the file itself. That reads no data."""
        has_file = self.setting.dataset is not None
        check_size(len(self.spec.tasks), 0, retention=True)
        self.spec.check(Path(self.config["output"]))
        if not has_file and any(self.spec.takes(command, "rows") for command in self.spec.commands):
            raise TaskOrderError("The trainer takes {rows}, which come from a FILE with tasks. Give one.")

    def key(self, tasks: Sequence[str]) -> str:
        """Return a hash of all in the trainer that its results depend on."""
        spec = self.spec
        files = [self.dependencies.key_of_task(task, split) for task, split in product(tasks, SPLITS)]
        return digest(self.dependencies.hashes, repr(spec.goal), spec.strategies, spec.replay, spec.rows, files)

    @functools.cached_property
    def tasks(self) -> list[Task]:
        """The tasks that are trained, with their training rows if there is a FILE."""
        only_scored = self.spec.goal.only_scored
        trained = [name for name in self.spec.tasks if name not in only_scored]
        rows = self.setting.rows
        if not rows:
            return [Task(name, np.empty((0, 0)), []) for name in trained]
        known = {task.name: task for task in rows.parts.train}
        trained = trained or list(known)
        for name in [*trained, *only_scored] if self.spec.takes("score", "rows") else trained:
            if name not in known:
                raise unknown("task in the trainer,", name, list(known)[:MAX_TASKS_SHOWN])
        check_size(len(trained), 0, retention=True)
        return [known[name] for name in trained]

    @property
    def task_names(self) -> list[str]:
        """Those that are trained, and then those that are only scored."""
        return [*(task.name for task in self.tasks), *self.spec.goal.only_scored]

    @functools.cached_property
    def space(self) -> "Space":
        from taskorder.experiment.budget.proposals import space_of

        rows = self.setting.rows
        goal = self.spec.goal
        names = [task.name for task in self.tasks]
        problem = rows.parts.problem if rows else Problem("squared", protocol="retention")
        pinned = problem.first or pinned_names(self.config.get("first", ()), names)
        problem = replace(problem, first=present_first(pinned, names))
        self._require_obeyed(problem.first)
        groups = None
        if any(orderer.moves_classes for orderer in self.orderers.values()):
            if not rows or self.spec.tasks:
                raise TaskOrderError(
                    "To move classes, give a FILE with classes_per_task, and no 'tasks' in the trainer."
                )
            groups = rows.parts.regrouping()
        return replace(
            space_of(self.tasks, problem, self.config["seed"], groups),
            after={names.index(task): list(map(names.index, earlier)) for task, earlier in goal.after.items()},
            only_scored=goal.only_scored,
            adapts=not self.setting.has_several_trainers,
        )

    def _require_obeyed(self, pinned: Sequence[str]) -> None:
        """Refuse an order of the user's own that goes against `after`. Any other orderer's is made to obey."""
        self.spec.goal.require_obeyed(pinned, "The option 'first'")
        for orderer in self.orderers.values():
            if orderer.traits.listed:
                order = orderer.traits.listed(**orderer.parameters)
                self.spec.goal.require_obeyed(list(dict.fromkeys([*pinned, *order])), "The given order")

    @property
    def wanted_strategies(self) -> Sequence[str]:
        """As the user has named them. The config's take the place of the file's."""
        return self.config["strategies"] or self.spec.strategies

    @functools.cached_property
    def strategies(self) -> Strategies:
        strategies = Strategies(self.space, chosen_strategies(self.wanted_strategies, self.spec))
        if not strategies.are_several and Strategy.SEQUENCE in strategies:
            return strategies
        for name, orderer in self.orderers.items():
            if orderer.moves_classes or (orderer.is_reversed and strategies.are_several):
                raise TaskOrderError(
                    f"Strategies are compared on fixed tasks in their best order, so {name} does not fit them. "
                    "Run it with the strategy sequence alone."
                )
        if self.setting.rows and self.spec.takes("train", "rows") and strategies.mixes_rows:
            self.setting.rows.require_mixable([task.name for task in self.tasks], self.spec.rows)
        return strategies

    @functools.cached_property
    def naming(self) -> Naming:
        return Naming(self.dependencies, self.strategies, self.setting.rows, self.trainings)

    @functools.cached_property
    def stand_ins(self) -> "dict[str, StandIn]":
        """The trainers that stand in, by the orderers that name them."""
        stand_ins = {}
        for name, orderer in self.orderers.items():
            path = orderer.parameters.get(orderer.traits.learner_in, "")
            if names_a_trainer(path):
                stand_ins[name] = StandIn(self, orderer, Path(path).expanduser())
        return stand_ins

    def stand_ins_of(self, study: "Study[NamedState]") -> "list[StandIn]":
        """Return the stand-ins that must be trained. A search that tries every order has no use for one."""
        return [stand_in for name, stand_in in self.stand_ins.items() if study.searches[name].is_adaptive]

    @property
    def side_by_side_mark(self) -> Path:
        """The file that says that the search on this train command tries several orders at once."""
        return self.trainings.root / "side_by_side" / self.dependencies.hashes["train"]

    @functools.cached_property
    def searches_side_by_side(self) -> bool:
        """Whether it does. A search goes on as it began, so that it is reused when strategies are added or dropped."""
        if self.side_by_side_mark.exists():
            return True
        first_steps = (self.naming.state((task,), self.config["seed"]) for task in self.space.numbers)
        return self.strategies.are_several and not any(self.naming.scoring(each, "validation") for each in first_steps)

    @functools.cached_property
    def _proposals(self) -> "dict[str, Proposal]":
        from taskorder.experiment.budget.proposals import proposal_for_commands

        space = replace(
            self.space,
            objective=self.objective.numbered(self.space.names),
            min_round_size=ORDERS_AT_ONCE if self.searches_side_by_side else 1,
        )
        screens = {name: stand_in.screen for name, stand_in in self.stand_ins.items()}
        return {name: proposal_for_commands(each, space, screens.get(name)) for name, each in self.orderers.items()}

    @property
    def budget(self) -> int:
        return self.config["budget"] or SEARCH_ORDERS * len(self.tasks) + self.strategies.reserved

    def study(self, guesses: bool = False) -> "Study[NamedState]":
        """Return the study, before its first round. If it `guesses`, it takes 0 for the scores that are not there."""
        return self._study(guesses, confirms=not self._is_spent_on_search)

    def _study(self, guesses: bool, confirms: bool) -> "Study[NamedState]":
        from taskorder.experiment.budget.study import Study

        first_seed = self.config["seed"]
        count = self.config["repeats"] if self.is_tested and self.spec.takes("train", "seed") else 1
        trainer_of = functools.partial(CommandTrainer, self.naming, guesses=guesses)
        seeds = range(first_seed, first_seed + count)
        strategies = self.strategies.chosen
        return Study(self.space, self._proposals, trainer_of, self.budget, seeds, confirms, self.is_tested, strategies)

    @functools.cached_property
    def _is_spent_on_search(self) -> bool:
        """Whether release 0.3.0, which held nothing back, has searched here beyond what the search would now get.

        That search then goes on as it began, since confirming it would exceed the budget.
        """
        share = self.budget - self._study(guesses=True, confirms=True).shares.confirming
        if share == self.budget or not self.trainings.root.exists():
            return False
        study = self._study(guesses=True, confirms=False)
        spent = 0
        for round_ in study.rounds():
            states = dict(round_.train())
            scorings = [self.naming.scoring(state, "validation") for state in states.values()]
            by_the_release = [scoring for scoring in scorings if scoring and scoring.equals_init is None]
            spent += len(by_the_release)
            if spent > share or len(by_the_release) < len(states):
                break
            for prefix, state in states.items():
                study.record(round_, prefix, state)
        return spent > share


class StandIn(UserTrainer):
    """A cheaper trainer, with the tasks, the goal and the folder of the real one. It only searches, under one seed."""

    is_tested = False

    def __init__(self, real: UserTrainer, orderer: Orderer, path: Path) -> None:
        super().__init__(real.setting, path, path.name, real.trainings)
        self.real = real
        self.given_budget = orderer.parameters.get("screen")
        about_the_stand_in = ("budget", "stand_in", "screen")
        parameters = {key: value for key, value in orderer.parameters.items() if key not in about_the_stand_in}
        self.orderers = {orderer.name: replace(orderer, parameters=parameters)}

    tasks = property(lambda self: self.real.tasks)
    task_names = property(lambda self: self.real.task_names)
    space = property(lambda self: self.real.space)

    @property
    def wanted_strategies(self) -> Sequence[str]:
        return ()

    @property
    def objective(self) -> Objective:
        """The real trainer's, but with its own scales if it states any."""
        return replace(self.real.objective, scales=self.spec.goal.objective.scales or self.real.objective.scales)

    @property
    def budget(self) -> int:
        return max(self.given_budget or STAND_IN_ORDERS * len(self.tasks), len(self.tasks))

    def screen(self) -> "Screen":
        """Return what it has found, once its jobs are done."""
        study = self.study()
        study.run()
        (search,) = study.searches.values()
        return search.as_screen()
