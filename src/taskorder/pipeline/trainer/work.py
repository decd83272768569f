"""The jobs that a trainer's study still needs: its rounds, less all that is on disk."""

import functools
from collections.abc import Collection, Iterator, Mapping
from itertools import chain, product
from typing import TYPE_CHECKING, Any, NamedTuple

from taskorder.core.errors import TaskOrderError
from taskorder.learners.base.prefix_tree import Order
from taskorder.pipeline.trainer.plan import State, TrainerPlan
from taskorder.pipeline.trainer.spec import SPLITS

if TYPE_CHECKING:
    from taskorder.experiment.budget.study import Round, Study


class Work(NamedTuple):
    plan: TrainerPlan
    round: "Round[State]"
    json: dict[str, Any]
    """All that its jobs need, apart from the files of rows."""

    def write_rows(self) -> None:
        plan = self.plan
        for task, split in product(set(chain(*self.round.orders)), SPLITS):
            if plan.rows and plan.rows_key(task, split) and not plan.rows_file(task, split).exists():
                plan.rows.write(plan.rows_of(task), split, plan.spec.rows, plan.rows_file(task, split))


def all_work(plan: TrainerPlan) -> Iterator[Work]:
    """That of the stand-ins comes first."""
    for each in plan.screens_for(study := plan.study()):
        yield from work_of(each, each.study())
    yield from work_of(plan, study)


def work_of(plan: TrainerPlan, study: "Study[State]") -> Iterator[Work]:
    """Yield the rounds that have work left. Their jobs must be done before the next is asked for."""
    spec = plan.spec
    common = {name: getattr(spec, name) for name in ("train", "score", "start", "timeout")}
    common |= {"folder": str(spec.folder), "trainings": str(plan.trainings.root), "goal": plan.goal, "sign": study.sign}
    common |= plan.dependencies.for_jobs([task.name for task in plan.tasks])
    states = dict[int, dict[Order, State]]()
    validated = dict[Order, dict[str, Any]]()
    for round_ in study.rounds():
        new = dict(round_.train())
        known = states.setdefault(round_.seed, {})
        known.update(new)
        if steps := _steps(plan, study, round_.seed, known, new):
            finals = [states[study.seed][order] for order in study.contenders]
            contenders = {state.name: [plan.scores_key(state, split) for split in SPLITS[1:]] for state in finals}
            keep = [state.name for state in round_.tree.kept.values()]
            yield Work(plan, round_, common | {"steps": steps, "contenders": contenders, "keep": keep})
        for prefix, state in new.items():
            study.record(round_, prefix, state)
        if round_.seed == study.seed:
            for prefix, state in new.items():
                validated[prefix] = plan.trainings.scoring(plan.scores_key(state, "validation"))
            plan.goal.require_one_scale(validated.values())
            if len(study.orders[study.seed]) > 1:
                _require_learning(validated)


def _require_learning(validated: Mapping[Order, Mapping[str, Any]]) -> None:
    """Refuse to compare orders if nothing is learned after their first tasks. Some idle trainings may be right."""

    def is_idle(prefix: Order) -> bool:
        scoring = validated[prefix]
        return scoring.get("equals_init", False) and scoring["scores"][:-1] == validated[prefix[:-1]].get("scores")

    if all(is_idle(prefix) for prefix in validated if len(prefix) > 1):
        raise TaskOrderError(
            "The train command learns nothing after the first task: every later checkpoint equals its {init}, and "
            "changes no score. Check that it starts a new training, and does not resume one that has finished."
        )


def _steps(
    plan: TrainerPlan, study: "Study[State]", seed: int, states: dict[Order, State], new: Collection[Order]
) -> dict[str, Any]:
    """Return the jobs of a round by their states' names.

    A state is trained if it has no checkpoint, and lacks scores or is the start of one that is trained.
    """
    splits = ["validation"] if seed == study.seed else []
    if study.is_tested:
        splits.append("test")
    has_diverged = functools.cache(plan.trainings.has_diverged)

    def rows(task: int, split: str) -> str:
        return str(plan.rows_file(task, split))

    steps = {}
    parents = set[Order]()
    for order in sorted(states, key=len, reverse=True):
        if order not in new and order not in parents:
            continue
        state = states[order]
        keys = {split: plan.scores_key(state, split) for split in splits}
        lacking = [split for split in splits if plan.trainings.scores(keys[split]) is None]
        if not lacking and order not in parents:
            continue
        history = [plan.scores_key(states[order[: end + 1]], splits[0]) for end in range(len(order))]
        trained = not any(map(has_diverged, history[:-1])) and not plan.trainings.checkpoints.find(state.name)
        if trained:
            parents.add(order[:-1])
        if lacking or trained:
            steps[state.name] = {
                "order": [study.names[task] for task in order],
                "seed": seed,
                "trained": trained,
                "parent": states[order[:-1]].name if trained and order[1:] else "",
                "history": history,
                "rows": rows(order[-1], "train"),
                "score": {split: {"key": keys[split], "rows": [rows(t, split) for t in order]} for split in lacking},
            }
    return steps
