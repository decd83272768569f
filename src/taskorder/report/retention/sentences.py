"""What is retained, in plain words."""

import numpy as np
import pandas as pd

from taskorder.analysis.intervals import FEWEST_FOR_A_VERDICT
from taskorder.orderers import BASELINE, YARDSTICKS
from taskorder.report.cases import Case
from taskorder.report.sentences import contest, labels_saved
from taskorder.report.units import Units
from taskorder.store.results import Results


def finding(case: Case) -> str:
    return f"{_orders(case)} {labels_saved(case)}".strip()


def _orders(case: Case) -> str:
    units, random, rows = Units.of(case), case.baseline, case.rows("summary").set_index("orderer")
    score = units.phrase
    words = f"After a random order its {units.name} is {score(random.retained)}"
    if random.notna().joint:
        words += f", against {score(random.joint)} when it learns all tasks at once"
    if YARDSTICKS[0] in rows.index:
        apart, landscape = (
            case.rows("comparisons").set_index(["orderer", "rival"]).loc[YARDSTICKS],
            case.about["landscape"],
        )
        if apart.difference > 0 and not apart.low <= 0:  # with no interval, the mean has to do
            best, worst = (score(rows.retained[name]) for name in YARDSTICKS)
            among = f"{'all' if landscape['every'] else 'a sample of'} {landscape['orders']:,} orders"
            words += f". Of {among}, the one that is worst under other seeds gives {worst}, and the best {best}"
    runs = pd.concat([case.rows("matrices"), case.rows("landscape")]).groupby(["split", "repeat"]).retained
    if runs.size().max() > 1 and np.allclose(runs.min(), runs.max(), rtol=1e-12, atol=0):
        return f"{words}. Order does not matter: every order retains the same."
    if case.ranked.empty:
        return f"{words}. Only baselines were run."
    lead = case.ranked.iloc[0]
    amount = f"{units.amount(lead.gain)} over Random"
    if lead.trainings:
        amount += f" for {lead.trainings:,.0f} task trainings"
    interval = f"95% interval: {units.change(lead.gain_low)} to {units.change(lead.gain_high)}"
    return " ".join([f"{words}.", *contest(case, "it gains", amount, interval)])


def ranking(results: Results, dataset: str) -> str:
    """Whether the ranking of the learners changes with the order."""
    summary, standings = (rows[rows.dataset == dataset] for rows in (results.summary, results.standings))
    random = summary[summary.orderer == BASELINE].sort_values("retained", ascending=False, kind="stable")
    words = [f"After a random order the learners rank, from the best: {', '.join(random.learner)}."]
    above = standings[standings.verdict == "better"].sort_values("difference", ascending=False, kind="stable")
    clearest = above.groupby(["learner", "rival"], sort=False).orderer.first().to_dict()
    swaps = [(one, other) for one, other in clearest if one < other and (other, one) in clearest]
    if summary.splits.max() < FEWEST_FOR_A_VERDICT:
        words.append(f"To tell whether that changes with the order, run {FEWEST_FOR_A_VERDICT} splits or more.")
    elif swaps:
        words.append("That ranking changes with the order.")
        words += [
            f"{one} is clearly above {other} under {clearest[one, other]}, "
            f"and clearly below under {clearest[other, one]}."
            for one, other in swaps[:3]
        ]
        if len(swaps) > 3:
            words.append(f"In all, {len(swaps)} pairs change places.")
    else:
        words.append("That ranking does not clearly change: no two learners change places between orderers.")
    if (share := results.provenance["datasets"][dataset]["landscape"].get("reversed")) is not None:
        words.append(
            f"In {share:.0%} of the landscape's single orders, some pair is the other way round under every seed."
        )
    return " ".join(words)
