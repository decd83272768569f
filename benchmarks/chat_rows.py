"""How long a trainer's dry run takes on chat rows in ten files, and its memory. It reads, splits and hashes them.

Run: python -m benchmarks.chat_rows [ROWS ...]
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

FILES = 10
WORDS = [f"word{number}" for number in range(5000)]
TRAINER = {"train": "true {init} {out} {rows}", "score": "true {model} {rows}"}


def write_chats(folder, rows):
    """Each has a question of 15 words, of which one in a hundred is asked twice, and an answer of 30."""
    rng = random.Random(0)
    folder.mkdir()
    for task in range(FILES):
        with (folder / f"task{task}.jsonl").open("w") as file:
            for row in range(rows // FILES):
                if row % 100 != 99:
                    question = {"role": "user", "content": " ".join(rng.choices(WORDS, k=15))}
                answer = {"role": "assistant", "content": " ".join(rng.choices(WORDS, k=30))}
                file.write(json.dumps({"messages": [question, answer]}) + "\n")


def measure(folder, format_):
    """Return the seconds by the clock, and the gigabytes at the peak."""
    (folder / "trainer.yaml").write_text(json.dumps(TRAINER | {"rows": format_}))
    command = [sys.executable, "-m", "taskorder", "order", "data", "--trainer=trainer.yaml", "--dry-run"]
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.perf_counter() - start, usage.ru_maxrss / 2**20


if __name__ == "__main__":
    for rows in map(int, sys.argv[1:] or [1_000, 100_000, 1_000_000]):
        with tempfile.TemporaryDirectory() as name:
            write_chats(Path(name, "data"), rows)
            for format_ in ("parquet", "jsonl"):
                seconds, gigabytes = measure(Path(name), format_)
                print(f"{rows:,} rows as {format_}: {seconds:.1f} s, {gigabytes:.2f} GB", flush=True)
