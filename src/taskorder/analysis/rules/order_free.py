"""Is an order needed at all? Under retention, the learner's best order is set against models that have no order."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from taskorder.analysis.evidence import Evidence, FewRunsEvidence
from taskorder.analysis.few_runs import finals
from taskorder.analysis.rules.common import LARGE_LEAD
from taskorder.analysis.standings import SLIGHT, is_above, lead
from taskorder.analysis.verdicts import Answer, Verdicts
from taskorder.core.arrays import Floats
from taskorder.core.metrics import Metric

FIVE_POINTS = 0.05
"""Near full marks, a large share of the error is still a small gain. So a large lead must be this much too."""


def is_an_order_needed(verdicts: Verdicts, evidence: Evidence) -> Verdicts:
    """Compare the two over splits."""

    def beats(one: Floats, other: Floats) -> bool:
        return is_above(one, other, evidence.metric, SLIGHT)

    return _compared(verdicts, evidence.by_orderer, evidence.order_free, evidence.metric, beats)


def is_an_order_needed_by_few_runs(verdicts: Verdicts, evidence: FewRunsEvidence) -> Verdicts:
    """Compare the two over tasks."""
    table = evidence.table

    def beats(one: Floats, other: Floats) -> bool:
        is_worth_having = table.metric.lower_is_better or (one - other).mean() >= FIVE_POINTS
        is_large = is_worth_having and lead(one, other, table.metric) >= LARGE_LEAD
        return is_large or is_above(one, other, table.metric, SLIGHT)

    by_order = pd.DataFrame(table.finals).groupby(table.numbered.orders).mean().to_numpy()
    others = [finals(each.test, table.objective) for each in table.strategies if not each.is_best_order]
    return _compared(verdicts, [*by_order, *others], evidence.order_free, table.metric, beats)


def _compared(
    verdicts: Verdicts,
    orders: Iterable[Floats],
    lines: Mapping[str, Floats],
    metric: Metric,
    beats: Callable[[Floats, Floats], bool],
) -> Verdicts:
    """Fill in how the best of the learner's `orders` stands beside the `lines`, which are listed from the simplest."""
    if not lines:
        return verdicts
    best_order = max(orders, key=np.mean)
    best_line = max(lines.values(), key=np.mean)
    near_the_best = [name for name, scores in lines.items() if lead(best_line, scores, metric) < SLIGHT]
    winning = [name for name in near_the_best if beats(lines[name], best_order)]

    is_comparable = metric.lower_is_better or 0 <= best_order.min() <= best_order.max() <= 1
    answer = Answer.UNCLEAR
    if is_comparable and winning:  # a user's own score is taken for an accuracy if it can be one
        answer = Answer.NO
    elif is_comparable and beats(best_order, best_line):
        answer = Answer.YES
    return replace(
        verdicts,
        beats_line=answer,
        line=(winning or near_the_best)[0],
        scores={name: float(scores.mean()) for name, scores in lines.items()},
        best_score=float(best_order.mean()),
    )
