"""From the scores that jobs left to a result folder. The winner's checkpoint is handed over, and the others go."""

from pathlib import Path

from taskorder.core.arrays import Floats
from taskorder.experiment import order_free
from taskorder.pipeline.collect.few_runs import FewRuns
from taskorder.pipeline.plan.hashes import require_unchanged
from taskorder.pipeline.trainer.plan import TrainerPlan
from taskorder.pipeline.trainer.work import work_of
from taskorder.report.few_runs.sentences import checkpoint as checkpoint_of
from taskorder.report.few_runs.sentences import divergence
from taskorder.report.verdicts import decision, the_order
from taskorder.store.ownership import publishing
from taskorder.store.samples import write_samples


def gather(plan: TrainerPlan) -> None:
    study, spec = plan.study(), plan.spec
    require_unchanged(not next(work_of(plan, study), None))
    about, state = study.about(), study.first.trainer.start
    for task in study.winner:
        (state,) = study.first.trainer.train([state], [task])
    about["winner"]["checkpoint"] = None
    checkpoints = plan.trainings.checkpoints
    if winner := checkpoints.find(state.name):
        checkpoints.hand_over(winner.folder)
        about["winner"]["checkpoint"] = winner.folder.relative_to(plan.output.absolute()).as_posix()
    checkpoints.delete(checkpoints.temporary_states())

    learner, dataset = Path(plan.config["trainer"]).name, next(iter(plan.datasets), None)
    metric, encoders = "minus error" if spec.lower_is_better else "score", plan.rows.encoders if plan.rows else {}
    layout = {"first": plan.space.problem.first, "classes": plan.rows.classes if plan.rows else {}}
    runs = FewRuns(dataset.name if dataset else "tasks", metric, plan.orderers, encoders, layout, spec.scales)
    about |= {"takes_no_seed": not spec.takes("train", "seed"), "code": plan.hashes}
    runs.add(learner, study.runs(), about, lines=_order_free(plan))
    title, data_hash = (dataset.title, dataset.key) if dataset else ("Your tasks", "")
    with publishing(plan.output) as draft:
        write_samples(draft, {})
        notices = [*decision(runs.verdicts[0]), the_order(about["winner"]["order"]), *divergence(about)]
        notices.append(checkpoint_of(about, plan.output))
        runs.write(draft, title, plan.config, data_hash, [*plan.notes, *plan.dependencies.notes], notices)


def _order_free(plan: TrainerPlan) -> dict[str, Floats]:
    """Only an accuracy can be set beside a score of which nothing is known but that higher is better."""
    parts = plan.rows and plan.rows.parts
    if not (parts and parts.problem.features and parts.problem.loss == "logistic") or plan.spec.lower_is_better:
        return {}
    return order_free.of_parts(parts, [task.name for task in plan.tasks], plan.config["seed"])
