"""How much sooner a default run with all strategies ends on several GPUs. Run: python -m benchmarks.slots [SECONDS]

No GPU is needed: the commands only sleep. Training takes so many seconds for each task's worth of rows, and scoring
and merging each take a tenth of that. The scores are those of T5's first recorded deal, whatever the strategy.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.trees.deals import deals_of

SLOTS = (1, 2, 4, 8)
ROWS = {"train": 100, "validation": 5, "test": 5}
SCRIPT = """
import json, os, sys, time

command, seconds, *arguments = sys.argv[1:]
if command == "train":
    init, task, rows, out = arguments
    time.sleep(float(seconds) * len(open(rows).readlines()))
    learned = open(init + "/model").read() + ">" if init else ""
    open(out + "/model", "w").write(learned + task)
elif command == "merge":
    time.sleep(float(seconds))
    open(arguments[0] + "/model", "w").write("merged")
else:
    time.sleep(float(seconds))
    model, split, *tasks = arguments
    scores = json.load(open("recorded.json")).get(open(model + "/model").read(), {})
    for task in tasks:
        print(task, scores.get(f"{split} {task}", 0.3), sep=",")
"""


def write_project(folder, seconds):
    deal = deals_of("t5_lora")[0]
    rows = [
        {"task": task, "split": split, "text": f"{task} {split} {number}"}
        for task in deal.tasks
        for split, count in ROWS.items()
        for number in range(count)
    ]
    recorded = {}
    for split, scores in deal.scores.items():
        for (plan, seed, trained, task), score in scores.items():
            if (plan, seed) == ("sequence", 0):
                recorded.setdefault(trained, {})[f"{split} {task}"] = score
    script = [sys.executable, "-SI", "sleep.py"]
    trainer = {
        "train": [*script, "train", str(seconds / ROWS["train"]), "{init}", "{task}", "{rows}", "{out}"],
        "merge": [*script, "merge", str(seconds / 10), "{out}", "{models}"],
        "score": [*script, "score", str(seconds / 20), "{model}", "{split}", "{tasks}"],
        "strategies": "all",
        "rows": "jsonl",
        "resources": {"gpus": 1},
    }
    (folder / "rows.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    (folder / "recorded.json").write_text(json.dumps(recorded))
    (folder / "trainer.yaml").write_text(json.dumps(trainer))
    (folder / "sleep.py").write_text(SCRIPT)


def timed_run(folder, slots):
    """Return the seconds of the whole command, and the order that it prints."""
    command = [sys.executable, "-m", "taskorder", "order", "rows.jsonl", "--task=task", "--trainer=trainer.yaml"]
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": ",".join(map(str, range(slots)))}
    start = time.perf_counter()
    done = subprocess.run([*command, f"--out={slots}"], cwd=folder, env=environment, capture_output=True, check=True)
    return time.perf_counter() - start, done.stdout


def main(seconds="10"):
    with tempfile.TemporaryDirectory() as folder:
        write_project(Path(folder), float(seconds))
        runs = {slots: timed_run(folder, slots) for slots in SLOTS}
    alone, order = runs[1]
    for slots, (taken, printed) in runs.items():
        print(f"{slots} slots: {taken:.0f} s, {alone / taken:.2f} times as fast. The same order: {printed == order}")


if __name__ == "__main__":
    main(*sys.argv[1:])
