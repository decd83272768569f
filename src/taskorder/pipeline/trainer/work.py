"""The jobs that a trainer's study still needs: its rounds, less all that is on disk."""

from collections.abc import Collection, Iterator
from itertools import chain, product
from typing import TYPE_CHECKING, Any, NamedTuple

from taskorder.core.files import atomic_write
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
        import pyarrow.parquet as pq

        plan = self.plan
        for task, split in product(set(chain(*self.round.orders)), SPLITS):
            if plan.rows and (key := plan.rows_key(task, split)) and not plan.trainings.rows(key).exists():
                with atomic_write(plan.trainings.rows(key)) as temporary:
                    pq.write_table(plan.rows.table(plan.rows_of(task), split), temporary)


def all_work(plan: TrainerPlan) -> Iterator[Work]:
    """That of the stand-ins comes first."""
    for each in plan.screens_for(study := plan.study()):
        yield from work_of(each, each.study())
    yield from work_of(plan, study)


def work_of(plan: TrainerPlan, study: "Study[State]") -> Iterator[Work]:
    """The rounds that have work left. Their jobs must be done before the next is asked for."""
    spec = plan.spec
    states = dict[int, dict[Order, State]]()
    watching = plan.dependencies.for_jobs([task.name for task in plan.tasks])
    for round_ in study.rounds():
        (known := states.setdefault(round_.seed, {})).update(new := dict(round_.train()))
        if steps := _steps(plan, study, round_.seed, known, new):
            finals = [states[study.seed][order] for order in study.contenders]
            work = {name: getattr(spec, name) for name in ("train", "score", "start", "timeout")}
            work |= {"folder": str(spec.folder), "trainings": str(plan.trainings.root), **watching}
            work |= {"contenders": {state.name: plan.scores_key(state, "validation") for state in finals}}
            work |= {"sign": study.sign * (-1 if spec.lower_is_better else 1), "steps": steps}
            keep = [state.name for state in round_.tree.kept.values()]
            yield Work(plan, round_, work | {"keep": keep})
        for prefix, state in new.items():
            study.record(round_, prefix, state)


def _steps(
    plan: TrainerPlan, study: "Study[State]", seed: int, states: dict[Order, State], new: Collection[Order]
) -> dict[str, Any]:
    """A state is trained if it has no checkpoint, and lacks scores or is the start of one that is trained."""
    parents = set[Order]()
    steps = {}
    names = study.names
    splits = ["validation"] * (seed == study.seed) + ["test"] * study.is_tested

    def rows(task: int, split: str) -> str:
        return str(plan.trainings.rows(plan.rows_key(task, split)))

    for order in (order for order in sorted(states, key=len, reverse=True) if order in new or order in parents):
        keys = {split: plan.scores_key(states[order], split) for split in splits}
        lacking = [split for split in splits if plan.trainings.scores(keys[split]) is None]
        trained = bool(lacking or order in parents) and not plan.trainings.checkpoints.find(states[order].name)
        parents.update([order[:-1]] * trained)
        if lacking or trained:
            steps[states[order].name] = {
                "order": [names[task] for task in order],
                "seed": seed,
                "trained": trained,
                "parent": states[order[:-1]].name if trained and order[1:] else "",
                "rows": rows(order[-1], "train"),
                "score": {split: {"key": keys[split], "rows": [rows(t, split) for t in order]} for split in lacking},
            }
    return steps
