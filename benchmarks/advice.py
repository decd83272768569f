"""How often the verdicts are right where the truth is known, and how long `order` takes.

Run: python -m benchmarks.advice seconds|order|compare|retention [TABLE ...]
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import taskorder as to
from taskorder.analysis.verdicts import Verdicts
from tests import truth
from tests.support import ROOT

SEEDS = range(2000, 2020)
"""None of these was used in developing the rules."""
TABLES = ("identical", "wide", "subjects", "walks", "staggered")


def embeddings(tasks=50, rows=100, features=768):
    """As in real ones, the variance falls from one direction to the next."""
    rng = np.random.default_rng(0)
    mixing = rng.normal(size=(features, features)) / np.arange(1, features + 1)[:, None]
    common, X = rng.normal(size=(3, features)) / 30, rng.normal(size=(tasks, rows, features)) @ mixing
    y = np.einsum("trf,tf->tr", X, rng.normal(size=(tasks, 3)) @ common) + rng.normal(size=(tasks, rows))
    frame = pd.DataFrame(X.reshape(-1, features).round(4)).add_prefix("e")
    return pd.concat([frame, pd.DataFrame({"shop": np.repeat(range(tasks), rows), "sales": y.ravel()})], axis=1)


def seconds(file, learner):
    """The best of three, so with a warm cache."""
    command = [
        sys.executable,
        "-m",
        "taskorder",
        "order",
        file,
        "--task=shop",
        "--target=sales",
        f"--learner={learner}",
    ]
    times = []
    for _ in range(3):
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    return min(times)


def print_seconds():
    with tempfile.TemporaryDirectory() as folder:
        embeddings().to_csv(wide := Path(folder, "50 tasks of 768 features.csv"), index=False)
        for file in (ROOT / "examples/shops.csv", wide):
            print(file.stem, *(f"{each}: {seconds(file, each):.1f} s" for each in ("ella", "auto")), flush=True)


def ordered(kind, seed, **options):
    if kind not in TABLES:
        return to.advise(truth.table(kind, seed), **options).verdicts
    return to.advise(to.read_tasks(truth.generated(kind, seed), **truth.options(kind)), **options).verdicts


def compared(kind, seed):
    with tempfile.TemporaryDirectory() as folder:
        truth.generated(kind, seed).to_csv(file := Path(folder, "table.csv"), index=False)
        options = [f"--{key}={value}" for key, value in truth.options(kind).items()]
        command = [sys.executable, "-m", "taskorder", "compare", file, *options, f"--out={folder}"]
        subprocess.run(command, check=True, capture_output=True)
        return Verdicts.from_json(to.load_results(folder).verdicts[0])


def report(title, wrong, seeds):
    print(f"{title}: right on {len(seeds) - len(wrong)} of {len(seeds)}", *wrong, sep="\n  ", flush=True)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("part", choices=["seconds", "order", "compare", "retention"])
    parser.add_argument("tables", nargs="*")
    part, tables = vars(parser.parse_args()).values()
    if part == "seconds":
        print_seconds()
    elif part == "retention":
        found = [ordered("identical", seed, protocol="retention") for seed in SEEDS]
        report("identical, under retention", [each for each in found if each.order == "yes"], SEEDS)
    else:
        run, seeds = (ordered, SEEDS) if part == "order" else (compared, SEEDS[:5])
        for kind in tables or (*TABLES, *("unrelated", "informative") * (part == "order")):
            found = [run(kind, seed) for seed in seeds]
            report(f"{kind}, through {part}", [each for each in found if not truth.is_right(kind, each)], seeds)


if __name__ == "__main__":
    main()
