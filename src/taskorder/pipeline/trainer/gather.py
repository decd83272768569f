"""From the scores that jobs left to a result folder. The winners' checkpoints are handed over, and the others go."""

from collections import defaultdict
from typing import Any

from taskorder.core.arrays import Floats
from taskorder.experiment import order_free
from taskorder.experiment.budget.account import account_of, effects_of, random_order_of, runs_of
from taskorder.experiment.budget.recipes import Recipe, Steps
from taskorder.experiment.budget.study import Study
from taskorder.pipeline.collect.few_runs import FewRuns
from taskorder.pipeline.plan.hashes import require_unchanged
from taskorder.pipeline.trainer.naming import NamedState
from taskorder.pipeline.trainer.pending import pending_of, start_steps
from taskorder.pipeline.trainer.plan import TrainerPlan
from taskorder.pipeline.trainer.repeat import lines_to_repeat
from taskorder.pipeline.trainer.support import untried
from taskorder.pipeline.trainer.user_trainer import UserTrainer
from taskorder.report.few_runs.sentences import checkpoints
from taskorder.report.outcome import Finding
from taskorder.store.ownership import publishing
from taskorder.store.samples import write_samples


def gather(plan: TrainerPlan) -> None:
    """Write the result folder, once all jobs are done."""
    first = plan.trainers[0]
    dataset = plan.setting.dataset
    rows = plan.setting.rows
    pinned = first.space.problem.first
    runs = FewRuns(
        dataset.name if dataset else "tasks",
        first.spec.metric,
        plan.setting.orderers,
        encoders=rows.encoders if rows else {},
        layout={"first": pinned, "classes": rows.classes if rows else {}},
        objective=first.objective,
    )
    lines = _order_free(first)
    notices = []
    for trainer in plan.trainers:
        account = _add(trainer, runs, lines)
        is_alone = not plan.setting.has_several_trainers
        if not is_alone:
            notices.append(f"{trainer.name}:")
        notices += Finding.within_budget(runs.verdicts[-1], account, pinned, is_alone).decision
        notices += checkpoints(account, plan.output)
    with publishing(plan.output) as draft:
        write_samples(draft, {})
        runs.write(
            draft,
            title=dataset.title if dataset else "Your tasks",
            config=plan.config,
            data_hash=dataset.key if dataset else "",
            notes=[*plan.notes, *(note for trainer in plan.trainers for note in trainer.dependencies.notes)],
            notices=notices,
        )


def _add(trainer: UserTrainer, runs: FewRuns, lines: dict[str, Floats]) -> dict[str, Any]:
    """Add a trainer's runs to the others, and return its account. Its checkpoints are handed over or deleted."""
    study = trainer.study()
    require_unchanged(next(pending_of(trainer, study), None) is None)
    require_unchanged(not start_steps(trainer))
    account = account_of(study)
    account["takes_no_seed"] = not trainer.spec.takes("train", "seed")
    account["code"] = trainer.dependencies.hashes
    account["adapts"] = trainer.space.adapts
    account["untried"] = untried(trainer.wanted_strategies, trainer.spec)
    if trainer.spec.start:
        account["start"] = _start(trainer)
    tasks = account["strategies"][0]["validation"] if study.space.groups else trainer.task_names
    account["labels"] = {task: trainer.spec.label_of(task) for task in tasks}
    account["effects"] = effects_of(study)
    account["random_order"] = random_order_of(study)
    _add_times(account, trainer, study)
    account["strategies"][0]["repeat"] = lines_to_repeat(trainer, study.ranking[0])
    account["winner"]["checkpoint"] = _hand_over(trainer, study.recipe(study.winner))
    account["strategies"][0]["checkpoint"] = _hand_over(trainer, study.ranking[0])
    trainer.trainings.checkpoints.delete(trainer.trainings.checkpoints.temporary_states())
    runs.add(trainer.name, runs_of(study), account, lines=lines)
    return account


def _add_times(account: dict[str, Any], trainer: UserTrainer, study: Study[NamedState]) -> None:
    """Add the seconds of each command in all, and those that it takes to make each strategy's model."""

    def seconds(seed: int, steps: Steps) -> dict[str, float]:
        name = trainer.naming.state(steps, seed).name if steps else trainer.naming.start_scoring.key
        return trainer.trainings.seconds(name)

    total = defaultdict[str, float](float)
    for seed, steps in study.scores.test:
        if steps or seed == study.first_seed:  # the start is scored once
            for command, taken in seconds(seed, steps).items():
                total[command] += taken
    account["seconds"] = dict(total)

    for entry, recipe in zip(account["strategies"], study.ranking, strict=True):
        by_step = [seconds(study.first_seed, steps) for steps in study.strategies.all_steps(recipe)]
        making = [each.get("train", each.get("merge")) for each in by_step]
        if None not in making:
            entry["seconds"] = sum(filter(None, making))


def _start(trainer: UserTrainer) -> dict[str, Any]:
    """Return the start model's name, with its test scores, or else with the log that says why it has none."""
    key = trainer.naming.start_scoring.key
    scoring = trainer.trainings.scoring(key)
    entry = {"name": trainer.spec.start}
    if scoring is None or scoring.has_diverged:
        return entry | {"log": trainer.within_results(trainer.trainings.log(key, "score"))}
    return entry | {"scores": {task: trainer.spec.metric.sign * score for task, score in scoring.by_task.items()}}


def _hand_over(trainer: UserTrainer, recipe: Recipe) -> str | None:
    """Make a checkpoint the user's, and return its path within the result folder, or None if it is gone."""
    checkpoints = trainer.trainings.checkpoints
    checkpoint = checkpoints.find(trainer.naming.state(recipe.steps, trainer.config["seed"]).name)
    if checkpoint is None:
        return None
    checkpoints.hand_over(checkpoint.folder)
    return trainer.within_results(checkpoint.folder)


def _order_free(trainer: UserTrainer) -> dict[str, Floats]:
    """Return the scores of the models with no order.

    Only a plain mean of accuracies can be set beside a score of which nothing is known but that higher is better.
    """
    rows = trainer.setting.rows
    goal = trainer.spec.goal
    if not rows or goal.lower_is_better or goal.only_scored or goal.objective.weights or goal.objective.negated:
        return {}
    parts = rows.parts
    if not parts.problem.features or parts.problem.loss != "logistic":
        return {}
    return order_free.of_parts(parts, [task.name for task in trainer.tasks], trainer.config["seed"])
