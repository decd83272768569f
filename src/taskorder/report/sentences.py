"""The findings in plain words."""

from collections.abc import Sequence

from taskorder.analysis.intervals import FEWEST_FOR_A_VERDICT
from taskorder.report.tables import number
from taskorder.results import Results


def listing(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def finding(results: Results, dataset: str) -> str:
    """What one data set's results say."""
    if dataset not in results.provenance["datasets"]:
        return "Not available: its file could not be had. The end of the run says where to put it."
    rows = results.summary[results.summary.dataset == dataset]
    if rows.note.iloc[0]:
        return rows.note.iloc[0]
    if caution := results.provenance["datasets"][dataset]["caution"]:
        random = rows[rows.orderer == "random"].iloc[0]
        return f"Random's curve runs from {random.first_performance:.4g} to {random.last_performance:.4g}. {caution}"
    ranked = rows[~rows.orderer.isin(["random", "random_control", "oracle"])].sort_values("average", ascending=False)
    if ranked.empty:
        return "Only baselines were run."
    best = ranked.iloc[0]
    amount = f"{abs(best.average):.0f}% {'fewer' if best.average >= 0 else 'more'} tasks than Random"
    if best.splits < FEWEST_FOR_A_VERDICT:
        return f"{best.orderer} leads, with {amount}. A verdict needs {FEWEST_FOR_A_VERDICT} splits, not {best.splits}."

    amount += f" (95% interval of the saving: {number(best.average_low, '.0f')} to {number(best.average_high, '.0f')})"
    better, worse = (list(ranked[ranked.verdict == verdict].orderer) for verdict in ("better", "worse"))
    if best.orderer in better:
        against = results.comparisons.set_index(["dataset", "orderer", "rival"]).verdict[dataset][best.orderer]
        close = [name for name in ranked.orderer[1:] if against[name] != "better"]
        words = [f"{best.orderer} does best: on average it needs {amount}."]
        if close:
            words.append(f"It cannot be told apart from {listing(close)}.")
        elif len(ranked) > 1:
            words.append("It is clearly ahead of every other orderer.")
        better.remove(best.orderer)
    else:
        words = [f"{best.orderer} leads with {amount}, which is not clearly better than Random."]
    if better:
        words.append(f"Better than Random{' too' * (best.verdict == 'better')}: {listing(better)}.")
    if worse:
        words.append(f"Worse than Random: {listing(worse)}.")
    for control in rows[rows.orderer == "random_control"].itertuples():
        words.append(f"Random from another seed scores {number(control.average, '+.0f')}%, which is pure noise.")
    return " ".join(words)


def spread(results: Results, dataset: str) -> str:
    about = results.provenance["datasets"][dataset]
    random = results.summary.set_index(["dataset", "orderer"]).loc[dataset, "random"]
    return (
        f"Between random orders of one pool, the mean {about['metric']} over the curve has a standard deviation of "
        f"{about['spread']:.2g}. Random's own curve runs from {random.first_performance:.4g} to "
        f"{random.last_performance:.4g}, and each task alone gets {random.single_task:.4g}."
    )
