"""How often few runs say that order matters or that a strategy is better, where the truth is known.

Run: python -m benchmarks.verdicts worlds|strategies|trees [--worlds 200] [--cores 2]

It calls the study and the judge that the commands call, but starts no jobs.
Its tables are in benchmarks/README.md.
"""

import argparse
import tempfile
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.trees.deals import MODELS, deals_of
from taskorder.core.strategies import Strategy
from taskorder.report.tables import Table
from tests import worlds

FIRST_WORLD = 10_000
"""No world from this number on was used in developing the rules."""
KINDS = (*worlds.NO_EFFECT, "identical", "real")
USERS = [*product(("trainer", "class"), (3, 8, 12)), ("report", None), ("report", 1000)]
"""Each with its trainings for a task, or for `report` with its --test-rows."""
STRATEGIES = {"all six": (list(Strategy), 31), "sequence and mixed": (["sequence", "mixed"], 20)}
"""Each with its default budget."""
TO_CONFIRM = 25
TREE_BUDGET = 40
SEARCH_SEEDS = 20


def judged(user, size, kind, number):
    world = worlds.world_of(kind, number)
    if user == "trainer":
        return worlds.as_trainer(world, size * len(worlds.TASKS))[0]
    if user == "class":
        return worlds.as_class(world, size * len(worlds.TASKS))
    with tempfile.TemporaryDirectory() as folder:
        return worlds.as_report(world, Path(folder, "scores.csv"), test_rows=size)


def cell(user, size, kind, count):
    """Return the share of worlds that get "yes", and their mean printed gain in points with its standard error."""
    if user == "report" and size and kind not in ("lucky_run", "real"):
        return "-"  # the other worlds have 50 test rows
    with threadpool_limits(1):
        found = [judged(user, size, kind, FIRST_WORLD + number) for number in range(count)]
    text = f"{np.mean([each.order == 'yes' for each in found]):.1%}"
    gains = pd.Series([100 * each.gain for each in found if each.gain is not None and each.reason != "chance"])
    if len(gains) > 1:
        text += f", {gains.mean():+.1f} ± {gains.sem():.1f}"
    print(user, size, kind, text, f"({len(gains)} gains)", flush=True)
    return text


def print_worlds(count, cores):
    with ProcessPoolExecutor(cores) as pool:
        cells = {(*user, kind): pool.submit(cell, *user, kind, count) for user in USERS for kind in KINDS}
    rows = []
    for user, size in USERS:
        title = f"{user}, {size} a task"
        if user == "report":
            title = f"report --test-rows {size}" if size else "report"
        rows.append([title, *(cells[user, size, kind].result() for kind in KINDS)])
    print(Table("", ["", *KINDS], [rows]).markdown())


def share_of_claims(kind, strategies, budget, count):
    """Return the share of worlds, in which all strategies are equal, where one is called better."""
    claims = []
    with threadpool_limits(1):
        for number in range(FIRST_WORLD, FIRST_WORLD + count):
            space = worlds.space_for(worlds.TASKS, number)
            study = worlds.studied(worlds.Formula(kind, number), space, budget, strategies=strategies)
            claims.append(worlds.judged(study).strategy_is_better == "yes")
    return f"{np.mean(claims):.1%}"


def print_strategies(count, cores):
    kinds = ("lucky_run", "lucky_rows")
    cells = {}
    with ProcessPoolExecutor(cores) as pool:
        for title, (strategies, default) in STRATEGIES.items():
            for budget in (default, default + TO_CONFIRM):
                shares = [pool.submit(share_of_claims, kind, strategies, budget, count) for kind in kinds]
                cells[f"{title}, {budget}"] = shares
    rows = [[title, *(share.result() for share in shares)] for title, shares in cells.items()]
    print(Table("", ["Strategies, and the budget", *kinds], [rows]).markdown())


def searches_on(model):
    """Return a row for each deal and seed of the search. The true gain is over the mean of all 120 orders."""
    rows = []
    for deal in deals_of(model):
        for draws in range(SEARCH_SEEDS):
            found, winner = worlds.as_trainer(deal, TREE_BUDGET, deal.tasks, seeds=2, draws=draws)
            true = deal.retained(1, winner) - deal.mean_order(1)
            rows.append({"yes": found.order == "yes", "printed": found.gain, "true": true})
    return pd.DataFrame(rows)


def print_trees(cores):
    with ProcessPoolExecutor(cores) as pool:
        searches = dict(zip(MODELS.values(), pool.map(searches_on, MODELS), strict=True))
    searches["all"] = pd.concat(searches.values())
    rows = []
    for name, found in searches.items():
        gains = [f"{100 * found[column].mean():+.1f}" for column in ("printed", "true")]
        error = f"{100 * (found.printed - found.true).std():.1f}"
        rows.append([name, str(len(found) // SEARCH_SEEDS), f"{found.yes.mean():.0%}", *gains, error])
    print(Table("", ["Model", "Deals", "Yes", "Printed gain", "True gain", "SD of the error"], [rows]).markdown())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["worlds", "strategies", "trees"])
    parser.add_argument("--worlds", type=int, default=200)
    parser.add_argument("--cores", type=int)
    args = parser.parse_args()
    if args.part == "worlds":
        print_worlds(args.worlds, args.cores)
    elif args.part == "strategies":
        print_strategies(args.worlds, args.cores)
    else:
        print_trees(args.cores)
