"""What the workflow adds to each job of a trainer. Run: python -m benchmarks.trainer [CORES]

All orders of five tasks take 325 trainings. The commands do next to nothing, so the time is all ours.
"""

import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TRAIN = 'echo $$ > "$3/model"; ls "${3%/*}" | wc -l >> held'
SCORE = 'shift 2; for task; do echo "$task,0.$$"; done'


def main(cores="1"):
    with tempfile.TemporaryDirectory() as folder:
        spec = {"tasks": list("abcde"), "train": ["sh", "-c", TRAIN, "train", "{init}", "{task}", "{out}"]}
        spec["score"] = ["sh", "-c", SCORE, "score", "{model}", "{split}", "{tasks}"]
        Path(folder, "trainer.yaml").write_text(json.dumps(spec))
        command = [sys.executable, "-m", "taskorder", "order", "--trainer=trainer.yaml", "--budget=325", "--out=out"]
        start = time.perf_counter()
        said = subprocess.run([*command, f"--cores={cores}"], cwd=folder, capture_output=True, text=True, check=True)
        seconds, held = time.perf_counter() - start, list(map(int, Path(folder, "held").read_text().split()))
    stated = re.search(r"(\d+) checkpoints", said.stderr)[1]
    print(f"{len(held)} trainings took {seconds:.0f} s, report included: {seconds / len(held):.2f} s for each.")
    print(f"A training saw at most {max(held)} checkpoints, its own among them, and {stated} were announced.")


if __name__ == "__main__":
    main(*sys.argv[1:])
