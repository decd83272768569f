"""The orders, verdicts and counts of trainings that each path from a request to its answer gives."""

import csv
import json
import random
import re

import pandas as pd
import pytest

import taskorder as to
from tests import truth, worlds
from tests.pipeline.trainer.conftest import jobs_in_process, user  # noqa: F401
from tests.support import ROOT, classified, toy

RECORDED = ROOT / "tests/frozen/paths.json"
EFFECTS = "random_effects[nu=1,tau=0.1]"
SHOPS = [str(ROOT / "examples/shops.csv"), "--task=shop", "--target=sales"]
NEWER = re.compile(r"/(strategy|start_score)")
"""The verdicts on strategies, which have tests of their own."""
WORLD = worlds.Formula("real", 0)


def check(case, found):
    expected = flat(json.loads(RECORDED.read_text())[case])
    for place, leaf in expected.items():
        if isinstance(leaf, float):
            expected[place] = pytest.approx(leaf, rel=1e-6, abs=1e-8, nan_ok=True)
    assert {place: leaf for place, leaf in flat(found).items() if not NEWER.search(place)} == expected


def flat(value, path=""):
    """Return the leaves of nested lists and mappings, by their paths."""
    if not isinstance(value, dict | list):
        return {path: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {place: leaf for key, item in items for place, leaf in flat(item, f"{path}/{key}").items()}


def printed_order(text):
    return [row["task"] for row in csv.DictReader(text.splitlines())]


def stored(folder):
    results = to.load_results(folder)
    (dataset,) = results.provenance["datasets"].values()
    learners = dataset["learners"]
    return {
        "verdicts": results.verdicts,
        "cells": {name: about.get("cell") for name, about in learners.items()},
        "trainings": {name: about.get("trainings") for name, about in learners.items()},
        "orders": [" ".join(order) for order in results.matrices.get("order", [])],
    }


def retention(tasks, learner, orderer=None, **options):
    return to.advise(tasks, learner, orderer, protocol="retention", **options)


ADVICE = {
    "transfer": lambda: to.advise(truth.table("informative", 0, tasks=12), EFFECTS),
    "transfer, for a target": lambda: to.advise(toy("logistic", tasks=6), EFFECTS, "largest_first", target="t2"),
    "every order": lambda: retention(toy(tasks=4), "linear"),
    "a search": lambda: retention(toy(tasks=5), "linear[pull=0.1]", "rehearsal[budget=40]"),
    "the worst order": lambda: retention(classified(), "linear[pull=1]", "rehearsal[budget=14,reverse=true]"),
    "a class, by default": lambda: retention(*WORLD.as_class(), scale=False),
    "a class, within a budget": lambda: retention(*WORLD.as_class(), scale=False, budget=60),
    "tuning within a budget": lambda: retention(classified(), "linear", budget=40, first="t1"),
    "moved classes": lambda: retention(to.load_dataset("split_digits"), "linear", "class_means", budget=25),
}


@pytest.mark.parametrize("case", ADVICE)
def test_advise(case):
    advice = ADVICE[case]()
    found = {name: getattr(advice, name) for name in ("order", "scores", "enough", "trainings")}
    check(f"advise: {case}", found | {"verdicts": advice.verdicts.to_json()})


def test_order(command, tmp_path):
    printed, _ = command("order", *SHOPS, "--out=out")
    verdicts = json.loads((tmp_path / "out/verdicts.json").read_text())
    check("order", {"order": printed_order(printed), "verdicts": verdicts})


COMPARISONS = {
    "transfer": [*SHOPS, "--orderers=largest_first,lookahead", "--repeats=1"],
    "retention": ["split_digits", "--protocol=retention", "--learners=linear", "--repeats=1", "--splits=2"],
    "a budget": ["split_digits", "--learners=linear,ella", "--orderers=rehearsal,max_path", "--budget=45"],
}


@pytest.mark.parametrize("case", COMPARISONS)
def test_compare(case, command, tmp_path, compare_in_process, no_report):
    command("compare", *COMPARISONS[case], "--out=out")
    check(f"compare: {case}", stored(tmp_path / "out"))


@pytest.mark.usefixtures("user", "jobs_in_process")
def test_a_trainer(command, tmp_path):
    printed, _ = command("order", "--trainer=trainer.yaml", "--budget=26", "--out=out")
    check("a trainer", stored(tmp_path / "out") | {"order": printed_order(printed)})


def test_report(command, tmp_path, no_report):
    rng = random.Random(0)
    orders = [rng.sample(worlds.TASKS, len(worlds.TASKS)) for _ in range(6)]
    rows = [
        ("mine", run, seed, step, order[step - 1], task, WORLD.score(seed, order[:step], "test", task))
        for run, order in enumerate(orders)
        for seed in range(2)
        for step in range(1, len(order) + 1)
        for task in order[:step]
    ]
    columns = ["learner", "run", "seed", "step", "trained", "task", "score"]
    pd.DataFrame(rows, columns=columns).to_csv(tmp_path / "scores.csv", index=False)
    command("report", "scores.csv", "--test-rows=1000", "--out=out")
    check("report", stored(tmp_path / "out"))
