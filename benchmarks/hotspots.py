"""Where the time of a run goes, on the cases of benchmarks/speed.py. Run: python -m benchmarks.hotspots"""

import cProfile
import pstats

from threadpoolctl import threadpool_limits

import taskorder as to
from benchmarks.speed import CASES
from taskorder.core.seeds import stream
from taskorder.data.splits import split_tasks
from taskorder.experiment.prepared_split import PreparedSplit
from taskorder.experiment.scenario import Scenario
from taskorder.experiment.transfer import run
from taskorder.orderers.registry import load
from tests.support import ELLA

PARTS = {
    "Coding": ["_code"],
    "Trial bases": ["_woodbury", "_moved"],
    "Solving for the basis": ["_solve", "_add"],
    "Scoring": ["performance"],
}


def shares(stage, orderer, cell):
    run(stage, ELLA, orderer, cell, (0,), stream(0))
    with cProfile.Profile() as profile:
        for repeat in range(10):
            run(stage, ELLA, orderer, cell, (repeat,), stream(repeat))
    seconds = dict.fromkeys([*PARTS, "Python"], 0.0)
    for (file, _, function), (_, _, own, *_) in pstats.Stats(profile).stats.items():
        function = "performance" if file.endswith("metrics.py") else function
        seconds[next((part for part, names in PARTS.items() if function in names), "Python")] += own
    return [f"{each / sum(seconds.values()):.0%}" for each in seconds.values()]


def main():
    print("| Run | " + " | ".join(PARTS) + " | Python around them |\n|---|" + "--:|" * (len(PARTS) + 1))
    for case, name in (
        (0, "infomax"),
        (1, "infomax"),
        (2, "infomax"),
        (4, "infomax"),
        (1, "lookahead"),
        (2, "lookahead"),
    ):
        data, cell, _ = CASES[case]
        stage = PreparedSplit(split_tasks(to.load_dataset(data), (0,), scale=False), Scenario())
        print(f"| {name}, {data}, k = {cell['k']} | " + " | ".join(shares(stage, load(name), cell)) + " |")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
