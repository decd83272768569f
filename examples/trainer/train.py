"""Train a linear classifier on one task, going on from the checkpoint in --init if there is one."""

import argparse
from pathlib import Path

import numpy as np
from digits import rows
from sklearn.linear_model import SGDClassifier

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--init")
parser.add_argument("--task")
parser.add_argument("--seed", type=int)
parser.add_argument("--out", type=Path)
args = parser.parse_args()

start = np.load(Path(args.init, "weights.npz")) if args.init else {}
model = SGDClassifier("log_loss", learning_rate="constant", eta0=0.01, max_iter=5, tol=None, random_state=args.seed)
model.fit(*rows(args.task, "train"), coef_init=start.get("coef"), intercept_init=start.get("intercept"))
np.savez(args.out / "weights.npz", coef=model.coef_, intercept=model.intercept_)
