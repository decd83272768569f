"""How time and memory grow with the data, on generated tasks. Run: python -m benchmarks.scale"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

ORDER = """
import time, tracemalloc, taskorder as to
from taskorder.data.named.builtin import synthetic
model, tasks = to.ELLA(k=3, random_state=0), synthetic({tasks}, 30, 50)
to.order_tasks(synthetic(10, 30, 50), "lookahead", model)
start = time.process_time()
to.order_tasks(tasks, "lookahead", model)
seconds = time.process_time() - start
tracemalloc.start()
to.order_tasks(tasks, "lookahead", model)
peak = tracemalloc.get_traced_memory()[1] / 2**20
print(f"order_tasks, {tasks} tasks of 30 features: {{seconds:.1f}} s, {{peak:.0f}} MB")
"""
WRITE = """
import numpy as np, pyarrow as pa, pyarrow.csv
from taskorder.data.named.builtin import synthetic
tasks = synthetic({tasks}, 20, 1000)
X, y = np.vstack([t.X for t in tasks]).round(4), np.concatenate([t.y for t in tasks]).round(4)
columns = {{"task": np.repeat(tasks.names, 1000), "y": y}} | dict(zip(tasks.features, X.T))
pyarrow.csv.write_csv(pa.table(columns), {file!r})
"""


def main():
    for tasks in (200, 2000):
        subprocess.run([sys.executable, "-c", ORDER.format(tasks=tasks)], check=True)
    with tempfile.TemporaryDirectory() as folder:
        file = str(Path(folder, "table.csv"))
        for tasks in (100, 1000):
            subprocess.run([sys.executable, "-c", WRITE.format(tasks=tasks, file=file)], check=True)
            command = [sys.executable, "-m", "taskorder", "order", file, "--task=task", "--target=y"]
            process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            _, status, usage = os.wait4(process.pid, 0)
            assert status == 0
            cost = f"{usage.ru_utime + usage.ru_stime:.0f} s, {usage.ru_maxrss / 1024:.0f} MB at the peak"
            print(f"taskorder order, {1000 * tasks:,} rows of 20 features in {tasks} tasks: {cost}", flush=True)


if __name__ == "__main__":
    main()
