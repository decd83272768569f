"""Tasks such as digits45, which tells a 4 from a 5, from the handwritten digits that come with scikit-learn."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np

FILE = Path(find_spec("sklearn").origin).parent / "datasets/data/digits.csv.gz"  # scoring then needs no slow import
QUARTERS = {"train": [0, 1], "validation": [2], "test": [3]}


def rows(task, split):
    """The images of the task's two digits, and for each whether it is the second."""
    table = np.loadtxt(FILE, delimiter=",")
    X, y = table[:, :-1] / 16, table[:, -1]
    first, second = map(int, task.removeprefix("digits"))
    own = np.isin(y, [first, second]) & np.isin(np.arange(len(y)) % 4, QUARTERS[split])
    return X[own], y[own] == second
