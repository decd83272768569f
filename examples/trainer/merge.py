"""Save the mean of some checkpoints' weights."""

import argparse
from pathlib import Path

import numpy as np

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("models", nargs="+", type=Path)
parser.add_argument("--out", type=Path)
args = parser.parse_args()

models = [np.load(folder / "weights.npz") for folder in args.models]
means = {name: np.mean([model[name] for model in models], axis=0) for name in ("coef", "intercept")}
np.savez(args.out / "weights.npz", **means)
