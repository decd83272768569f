"""How often the advice is right where the truth is known, and how long it takes. Run: python -m benchmarks.advice"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import taskorder as to
from tests.support import ROOT
from tests.truth import are_right, table

SEEDS = range(100, 120)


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


def main():
    with tempfile.TemporaryDirectory() as folder:
        embeddings().to_csv(wide := Path(folder, "50 tasks of 768 features.csv"), index=False)
        for file in (ROOT / "examples/shops.csv", wide):
            print(
                file.stem, *(f"{learner}: {seconds(file, learner):.1f} s" for learner in ("ella", "auto")), flush=True
            )
    for learner in ("ella", "auto"):
        for kind in ("unrelated", "identical", "informative"):
            right = np.array([are_right(kind, to.advise(table(kind, seed), learner)) for seed in SEEDS])
            print(f"{learner}, {kind}: {right.sum(axis=0)}, all three {right.all(axis=1).sum()} of {len(SEEDS)}")


if __name__ == "__main__":
    main()
