"""How the time to read a CSV file grows with its columns and rows. Run: python -m benchmarks.reading"""

import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

import taskorder as to

SHAPES = ((20, 200), (20, 2000), (1000, 200), (1000, 2000), (1_000_000, 20))


def write(file, rows, features):
    rng = np.random.default_rng(0)
    columns = {"task": np.arange(rows) % 4, "y": rng.normal(size=rows).round(4)}
    columns |= {f"x{j}": rng.normal(size=rows).round(4) for j in range(features)}
    pyarrow.csv.write_csv(pa.table(columns), file)


def seconds(file):
    start = time.process_time()
    to.read_tasks(file, task="task", target="y")
    return time.process_time() - start


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "table.csv")
        for rows, features in SHAPES:
            write(file, rows, features)
            print(
                f"{rows:9,} rows of {features:5,} features: {min(seconds(file) for _ in range(3)):6.2f} s", flush=True
            )
