"""What a user should be told at the end of a run."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import pandas as pd

from taskorder.store.results import case_title, notice_on
from taskorder.store.versions import mixed


def notices(provenance: dict[str, Any], summary: pd.DataFrame) -> Iterator[str]:
    notes = summary.groupby(["dataset", "learner"]).note.first() if "note" in summary else {}
    for dataset, about in provenance["datasets"].items():
        for learner, case in about["learners"].items():
            said = [notes.get((dataset, learner)), case["caution"]]
            if "sweep_prefers" in case:
                said.append(
                    f"Tuning now prefers {case['sweep_prefers']}. "
                    "The earlier hyperparameters are kept. To choose again, raise tuning.attempt."
                )
            yield from (notice_on(case_title(provenance, dataset, learner), text) for text in said if text)
        if (landscape := about.get("landscape")) and landscape["orders"] and not landscape["every"]:
            yield (
                f"{provenance['titles'][dataset]}: {about['tasks']} tasks have too many orders for a landscape of "
                f"{provenance['config']['landscape']:,} task trainings, so it is a sample of {landscape['orders']:,}."
            )
        if about["doubt"]:
            yield f"{provenance['titles'][dataset]}: {about['doubt']}"
        if about["unscored"]:
            yield (
                f"{provenance['titles'][dataset]}: {about['unscored']} tasks have no test score "
                "(one class, or too few rows on one side of a split), and are left out of means."
            )
    if differing := mixed(provenance["simulated_with"]):
        shards, more = provenance["config"]["shards"], ", set no baseline" * bool(provenance["config"]["baseline"])
        yield (
            f"These results mix runs from different versions of libraries ({'; '.join(differing)}), which can change "
            f"their numbers. For one version, delete the folder {shards}{more}, and run again."
        )
    if provenance["rechecked"]:
        yield _rechecked(provenance)
    elif provenance["config"]["baseline"] and not any(case["from_baseline"] for case in _cases(provenance)):
        yield "All runs were made afresh, since the baseline has other splits, repeats or settings."
    orderers = defaultdict(list)
    for skipped in provenance["skipped"]:
        if skipped["dataset"]:
            yield notice_on(provenance["titles"][skipped["dataset"]], skipped["reason"])
        else:
            orderers[skipped["learner"], skipped["reason"]].append(skipped["orderer"])
    for (learner, reason), names in orderers.items():
        yield f"With {learner}, each of these orderers is skipped because {reason}: {', '.join(names)}."


def _cases(provenance: dict[str, Any]) -> list[dict[str, Any]]:
    return [case for about in provenance["datasets"].values() for case in about["learners"].values()]


def _rechecked(provenance: dict[str, Any]) -> str:
    groups = provenance["rechecked"]
    changed = [each for each in groups if not each["same"]]
    said = (
        "Another version of taskorder made the baseline, so a sample of its runs was checked. "
        f"{len(groups) - len(changed)} of {len(groups)} checks matched, and the runs that they cover are reused."
    )
    names = ", ".join(dict.fromkeys(each["orderer"] or "the reference lines" for each in changed))
    return said + f" The others were run in full, and are of {names}." * bool(changed)
