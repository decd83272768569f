"""Where a model with no order clearly beats the learner that `auto` means, the advice hands that model over."""

from dataclasses import replace
from typing import NamedTuple

from taskorder.advice.listener import Listener
from taskorder.advice.ordering import FinalOrder, ModelParts
from taskorder.advice.request import AUTO
from taskorder.advice.setup import Setup
from taskorder.analysis.standings import SLIGHT, lead
from taskorder.analysis.verdicts import Answer, Verdicts
from taskorder.core.errors import TooFewRows
from taskorder.core.tasks import TaskSet
from taskorder.data.sample import sample
from taskorder.data.splits import Parts
from taskorder.experiment import order_free
from taskorder.experiment.tuning import AT_RANDOM
from taskorder.learners.registry import load
from taskorder.numerics.evaluators import evaluator_of
from taskorder.report.details import handed_over


class Handover(NamedTuple):
    model_parts: ModelParts
    sentence: str


def handover(setup: Setup, verdicts: Verdicts, tasks: TaskSet) -> Handover | None:
    """Return the model with no order that takes the learner's place, if one does. `tasks` are the learner's.

    It is the simplest that does about as well as the best on validation rows, and its score is that on test rows.
    """
    request = setup.request
    is_auto = list(request.learners) in ([], [AUTO]) and not request.ella.given
    if not (is_auto and setup.problem.retention and verdicts.beats_line == Answer.NO):
        return None
    try:
        parts = Parts.of(sample(tasks, request.seed), request.seed, request.heads)
    except TooFewRows:
        return None
    parts = parts.scaled(setup.standardises(takes_raw_data=False), tasks._components)
    lines = order_free.fitted(parts.train, parts.problem, (request.seed, "final", 0))
    validation, test = (evaluator_of(parts.problem)(rows, parts.unit) for rows in (parts.validation, parts.test))
    validated = {name: order_free.scores_of(engine, validation) for name, engine in lines.items()}
    best = max(validated.values(), key=lambda scores: scores.mean())
    chosen = next(name for name, scores in validated.items() if lead(best, scores, setup.metric) < SLIGHT)
    if verdicts.scores[chosen] <= (verdicts.best_score or 0):
        return None

    score = float(order_free.scores_of(lines[chosen], test).mean())
    learner = load(chosen)
    on_all_rows = FinalOrder(replace(setup, tasks=tasks, listener=Listener()), learner, learner.default, AT_RANDOM)
    return Handover(on_all_rows.model(), handed_over(verdicts, chosen, score))
