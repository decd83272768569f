"""The jobs that a trainer's study still needs: its rounds, less all that is on disk."""

import functools
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from taskorder.core.errors import TaskOrderError
from taskorder.core.files import write_text
from taskorder.core.strategies import MERGING, ORDERED, Strategy
from taskorder.experiment.budget.recipes import Recipe, Steps
from taskorder.learners.base.prefix_tree import prefixes_of
from taskorder.pipeline.trainer.folder import Scoring, require_one_scale
from taskorder.pipeline.trainer.naming import NamedState, Naming
from taskorder.pipeline.trainer.plan import TrainerPlan
from taskorder.pipeline.trainer.pruning import needed_states
from taskorder.pipeline.trainer.round_file import Contender, RoundFile, Step, validation_scores
from taskorder.pipeline.trainer.user_trainer import UserTrainer

if TYPE_CHECKING:
    from taskorder.experiment.budget.study import Round, Study

States = Mapping[Steps, NamedState]


class PendingRound(NamedTuple):
    """A round of which some jobs have yet to run."""

    naming: Naming
    file: RoundFile
    trained: list[NamedState]
    """The states whose checkpoints its jobs make."""
    models: Mapping[str, Contender]
    """By their descriptions, the models of this round and the earlier ones that may win."""
    mark: Path | None = None
    """A file to make before its first job."""

    def hand_over(self, folder: Path) -> None:
        """Write all that its jobs read."""
        if self.mark:
            write_text(self.mark, "")
        for state in self.trained:
            self.naming.write_training_rows(state)
        parts = [part for step in self.file.steps.values() for part in step.to_score]
        numbers = {name: number for number, name in enumerate(self.naming.space.names)}
        for name, split in {(name, part.split) for part in parts for name in part.tasks}:
            self.naming.write_rows(numbers[name], split)
        self.file.write(folder)

    def are_results_visible(self) -> bool:
        """Return whether all that its finished jobs have left shows here: their scores, and the checkpoints to keep."""
        trainings = self.naming.trainings
        steps = self.file.steps
        if not all(trainings.scoring(part.key) for step in steps.values() for part in step.to_score):
            return False
        made = {state.name for state in self.trained if not any(map(trainings.has_diverged, steps[state.name].history))}
        kept = needed_states(self.file, made | trainings.checkpoints.temporary_states(), waiting=())
        return all(map(trainings.checkpoints.find, made & kept))

    def best_so_far(self) -> list[str]:
        """Return a sentence on the model that leads, once one has learned all tasks."""
        metric = self.file.metric
        objective = self.file.objective
        scores = validation_scores(self.models, self.naming.trainings, metric)
        if not scores:
            return []
        leader = objective.best(scores)
        value = metric.sign * replace(objective, reverse=False).value(scores[leader])
        best = "worst" if objective.reverse else "best"
        return [f"The {best} so far is {leader}, with a validation {metric.label} of {value:.4g}."]


def all_pending(plan: TrainerPlan) -> Iterator[PendingRound]:
    """Yield the pending rounds of one trainer after another, each after those of its stand-ins."""
    for trainer in plan.trainers:
        study = trainer.study()
        for stand_in in trainer.stand_ins_of(study):
            yield from (pending for _, pending in pending_of(stand_in, stand_in.study()))
        for _, pending in pending_of(trainer, study):
            steps = pending.file.steps | start_steps(trainer)  # so the start is scored beside the first trainings
            yield pending._replace(file=replace(pending.file, steps=steps))
        if steps := start_steps(trainer):
            yield PendingRound(trainer.naming, replace(_without_jobs(trainer, study), steps=steps), [], {})


def pending_of(trainer: UserTrainer, study: "Study[NamedState]") -> "Iterator[tuple[Round[NamedState], PendingRound]]":
    """Go through a study, and yield the rounds that have jobs left. Those must be done before the next is asked for."""
    naming = trainer.naming
    no_jobs = _without_jobs(trainer, study)
    states = dict[int, dict[Steps, NamedState]]()
    validated = dict[Steps, list[Scoring | None]]()
    for round_ in study.rounds():
        new = dict(round_.train())
        known = states.setdefault(round_.seed, {})
        known.update(new)
        if steps := _steps(naming, study, known, new):
            file = _with_what_is_kept(replace(no_jobs, steps=steps), naming, study, round_, states[study.first_seed])
            trained = [state for state in known.values() if state.name in steps and steps[state.name].trains]
            models = _models(trainer, study, states[study.first_seed])
            mark = trainer.side_by_side_mark if trainer.searches_side_by_side else None
            yield round_, PendingRound(naming, file, trained, models, mark)

        for prefix, state in new.items():
            study.record(round_, prefix, state)
        if round_.seed == study.first_seed:
            for prefix, state in new.items():
                if state.recipe.strategy in ORDERED:
                    validated[prefix] = list(map(naming.trainings.scoring, naming.keys(state, "validation")))
            scorings = [part for parts in validated.values() for part in parts]
            require_one_scale(scorings, no_jobs.objective, no_jobs.metric)
            if len(study.trained[study.first_seed]) > 1:
                _require_learning({prefix: parts[0] for prefix, parts in validated.items()})


def start_steps(trainer: UserTrainer) -> dict[str, Step]:
    """Return the job that scores the trainer's `start`, unless it has none or that is done."""
    if not (trainer.spec.start and trainer.is_tested):
        return {}
    wanted = trainer.naming.start_scoring
    if trainer.trainings.scoring(wanted.key):
        return {}
    return {wanted.key: Step(order=[], seed=trainer.config["seed"], trains=False, to_score=[wanted])}


def _models(trainer: UserTrainer, study: "Study[NamedState]", states: States) -> dict[str, Contender]:
    """Return the first seed's models that may win, by what a message calls them. Random orders only measure those."""
    if not trainer.is_tested:
        return {}
    baseline = set(map(study.recipe, set(study.trained[study.first_seed]).difference(study.contenders)))
    whose = f" of {trainer.name}" if trainer.setting.has_several_trainers else ""
    models = {}
    for steps, state in states.items():
        recipe = state.recipe
        if len(study.strategies.learned(steps)) == study.size and recipe not in baseline:
            order = " > ".join(study.space.names_of(recipe.order))
            name = f"{recipe.name} ({order})" if order else recipe.name
            models[name + whose] = _contender(trainer.naming, state)
    return models


def _contender(naming: Naming, state: NamedState) -> Contender:
    return Contender(naming.keys(state, "validation"), naming.keys(state, "test"))


def _without_jobs(trainer: UserTrainer, study: "Study[NamedState]") -> RoundFile:
    """Return what the files of all rounds have in common."""
    spec = trainer.spec
    return RoundFile(
        commands=spec.commands,
        score_files=spec.score_files,
        start=spec.start,
        timeout=spec.timeout,
        folder=str(spec.folder),
        trainings=str(trainer.trainings.root),
        metric_name=spec.metric.name,
        objective=replace(trainer.objective, reverse=study.objective.reverse),
        watch=trainer.dependencies.for_jobs(trainer.task_names),
    )


def _with_what_is_kept(
    file: RoundFile, naming: Naming, study: "Study[NamedState]", round_: "Round[NamedState]", states: States
) -> RoundFile:
    """Add what tells a job which checkpoints must stay. `states` are those of the first seed."""

    def contenders(recipes: Iterable[Recipe]) -> dict[str, Contender]:
        named = [states[recipe.steps] for recipe in recipes if recipe.steps in states]
        return {state.name: _contender(naming, state) for state in named}

    orders = contenders(map(study.recipe, study.contenders))
    has_chosen_strategy = bool(study.trained[study.first_seed])
    keep = [state.name for state in round_.tree.kept.values() if not (has_chosen_strategy and state.name in orders)]
    parents = {}
    if Strategy.AVERAGED in study.strategies:
        parents = {state.name: states[steps[:-1]].name for steps, state in states.items() if len(steps) > 1}
    alternatives = contenders(study.alternatives[study.first_seed])
    return replace(file, orders=orders, alternatives=alternatives, keep=keep, parents=parents)


def _require_learning(validated: Mapping[Steps, Scoring | None]) -> None:
    """Refuse to compare orders if nothing is learned after their first tasks. Some idle trainings may be right."""

    def is_idle(prefix: Steps) -> bool:
        after = validated[prefix]
        before = validated[prefix[:-1]]
        return bool(after and before and after.equals_init and after.scores[:-1] == before.scores)

    if all(is_idle(prefix) for prefix in validated if len(prefix) > 1):
        raise TaskOrderError(
            "The train command learns nothing after the first task: every later checkpoint equals its {init}, and "
            "changes no score. Check that it starts a new training, and does not resume one that has finished."
        )


def _steps(naming: Naming, study: "Study[NamedState]", states: States, new: Collection[Steps]) -> dict[str, Step]:
    """Return the jobs of a round by their states' names. `states` has all of this seed, and `new` the round's.

    A checkpoint is made if it is not there, and its state lacks scores or is a source of one that is made.
    """
    if not new:
        return {}
    seed = next(iter(states.values())).seed
    splits = ["validation"] if seed == study.first_seed else []
    if study.is_tested:
        splits.append("test")
    trainings = naming.trainings
    has_diverged = functools.cache(trainings.has_diverged)

    steps = {}
    needed = set[Steps]()
    for path in sorted(states, key=_sources_last):
        if path not in new and path not in needed:
            continue
        state = states[path]
        parts = [part for split in splits for part in naming.scorings(state, split)]
        lacking = [part for part in parts if trainings.scoring(part.key) is None]
        if not lacking and path not in needed:
            continue
        sources = study.strategies.sources(path)
        ancestors = dict.fromkeys(prefix for source in sources for prefix in prefixes_of(source))
        history = [key for each in ancestors for key in naming.keys(states[each], splits[0])]
        trains = not any(map(has_diverged, history)) and not trainings.checkpoints.find(state.name)
        if trains:
            needed.update(sources)
        if lacking or trains:
            steps[state.name] = Step(
                strategy=state.recipe.strategy,
                order=study.space.names_of(study.strategies.learned(path)),
                seed=seed,
                trains=trains,
                price=study.strategies.price(path) if trains else 0,
                sources=[states[source].name for source in sources] if trains else [],
                history=history,
                own_keys=naming.keys(state, splits[0]),
                rows=str(naming.training_rows(state)),
                to_score=lacking,
            )
    return steps


def _sources_last(path: Steps) -> tuple[bool, int]:
    """Return a key that sorts each path before those whose checkpoints it reads."""
    return Recipe.of(path).strategy not in MERGING, -len(path)
