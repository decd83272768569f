"""Train a linear classifier on some tasks, going on from the checkpoint in --init if there is one."""

import argparse
from pathlib import Path

import numpy as np
from digits import rows
from sklearn.linear_model import SGDClassifier

REPLAYED_ROWS = 4  # of each earlier task

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--init")
parser.add_argument("--tasks", nargs="+")
parser.add_argument("--earlier", nargs="*", default=[], help="tasks of which a few rows are learned again")
parser.add_argument("--seed", type=int)
parser.add_argument("--out", type=Path)
args = parser.parse_args()

parts = [rows(task, "train") for task in args.tasks]
for task in args.earlier:
    X, y = rows(task, "train")
    parts.append((X[:REPLAYED_ROWS], y[:REPLAYED_ROWS]))
X, y = map(np.concatenate, zip(*parts, strict=True))

start = np.load(Path(args.init, "weights.npz")) if args.init else {}
model = SGDClassifier("log_loss", learning_rate="constant", eta0=0.01, max_iter=5, tol=None, random_state=args.seed)
model.fit(X, y, coef_init=start.get("coef"), intercept_init=start.get("intercept"))
np.savez(args.out / "weights.npz", coef=model.coef_, intercept=model.intercept_)
