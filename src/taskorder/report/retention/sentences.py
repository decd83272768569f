"""Whether the ranking of the learners changes with the order, in plain words."""

from taskorder.analysis.intervals import FEWEST_FOR_A_VERDICT
from taskorder.orderers import RANDOM
from taskorder.store.results import Results


def ranking(results: Results, dataset: str) -> str:
    summary, standings = (rows[rows.dataset == dataset] for rows in (results.summary, results.standings))
    random = summary[summary.orderer == RANDOM].sort_values("retained", ascending=False, kind="stable")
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
