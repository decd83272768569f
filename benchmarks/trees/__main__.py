"""The tables of docs/findings/strategies.md, replayed on the recorded scores. It needs the package optuna.

Run: python -m benchmarks.trees [--draws 20] [--features FOLDER] [--cores 2]
"""

import argparse
import functools
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.trees import searches, strategies
from benchmarks.trees.deals import MODELS, SCORES, SEEDS, deals_of
from taskorder.report.tables import Table, number

BUDGETS = (15, 50)
ALLOWED = {"of all four": strategies.RECORDED, "without mixed": strategies.RECORDED[:-1]}
WITH_MIXED = ("sequence", "mixed")
FINISHES = {
    "sequence, averaged": "averaged",
    "sequence, reviewed": "reviewed",
    "replay 6%": "replay",
    "replay 6%, averaged": "replay, then averaged",
    "replay 6%, reviewed": "replay, then reviewed",
}


def search_gains(deal, draws, features):
    """Return the points that each search's winning checkpoint has over the mean order. The seeds take turns."""
    methods = {"random search": searches.random_search, "Optuna's TPE": searches.tpe, "rehearsal": searches.rehearsal}
    methods["rehearsal, three orders at once"] = searches.rehearsal_side_by_side
    if features:
        methods["rehearsal, with features"] = functools.partial(searches.rehearsal_with_features, folder=features)
    means = {seed: deal.mean_order(seed) for seed in SEEDS}
    gains = {}
    for budget in BUDGETS:
        for name, search in methods.items():
            seeds = [SEEDS[each % len(SEEDS)] for each in range(draws)]
            winners = [(seed, search(deal, seed, each, budget)) for each, seed in enumerate(seeds)]
            gains[f"{name}, {budget} trainings"] = np.mean([deal.retained(*won) - means[won[0]] for won in winners])
    best = [deal.retained(seed, searches.every_order(deal, seed)) - means[seed] for seed in SEEDS]
    return gains | {"every order, 325 trainings": np.mean(best)}


def replayed(deal, draws, features):
    """Return one deal's figures, by table and by row."""
    with threadpool_limits(1):
        worth = strategies.worth(deal, draws)
        choice = {
            f"points below the deal's best, {title}": max(map(worth.get, allowed))
            - strategies.named(deal, allowed, draws)
            for title, allowed in ALLOWED.items()
        }
        choice["% of leads of mixed that are called clear"] = strategies.share_called_clear(deal, WITH_MIXED, draws)
        return {
            "Test accuracy": {
                "a random order": deal.mean_order(1),
                "the best order found": worth["sequence"],
                "the best order found, with replay": worth["replay"],
                "merged": worth["merged"],
                "mixed": worth["mixed"],
            },
            "The strategy that is named": choice,
            "Points over the mean order": search_gains(deal, draws, features),
        }


def finishes():
    """Return each way to finish an order, as its gain over the plain sequence for each model."""
    means = pd.read_parquet(SCORES / "finishes.parquet").pivot_table("test", "plan", "family")
    return (means - means.loc["sequence"]).loc[list(FINISHES)].rename(index=FINISHES)


def show(title, by_model):
    """Print a frame of shares, with a column for each model, in percent."""
    by_model = by_model[[model for model in MODELS if model in by_model]].rename(columns=MODELS)
    by_model = 100 * by_model.assign(Mean=by_model.mean(axis=1))
    rows = [[name, *map(number, row)] for name, row in by_model.iterrows()]
    print(Table("", [title, *by_model.columns], [rows]).markdown().lstrip())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=20, help="how often each search is run on each deal")
    parser.add_argument("--features", type=Path, help="the folder that benchmarks.trees.recording.features wrote")
    parser.add_argument("--cores", type=int)
    arguments = parser.parse_args()
    deals = [deal for model in MODELS for deal in deals_of(model)]
    with ProcessPoolExecutor(arguments.cores) as pool:
        found = list(pool.map(functools.partial(replayed, draws=arguments.draws, features=arguments.features), deals))
    for title in found[0]:
        by_deal = pd.DataFrame([each[title] for each in found], index=[deal.model for deal in deals])
        show(title, by_deal.groupby(level=0).mean().T)
    show("Points over the plain sequence", finishes())


if __name__ == "__main__":
    main()
