"""Print a checkpoint's accuracy on each of some tasks."""

import argparse
from pathlib import Path

import numpy as np
from digits import rows

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--model", type=Path)
parser.add_argument("--split")
parser.add_argument("--tasks", nargs="+")
args = parser.parse_args()

weights = np.load(args.model / "weights.npz")
for task in args.tasks:
    X, y = rows(task, args.split)
    print(f"{task},{np.mean((X @ weights['coef'][0] + weights['intercept'] > 0) == y)}")
