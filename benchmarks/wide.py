"""The CPU time of `advise` under transfer, on texts of CLINC150's ten domains. Run: python -m benchmarks.wide [TEXTS]

Encoding is not counted. With two classes, the target says whether an intent's number is odd.
"""

import sys
import time

import numpy as np

import taskorder as to

CASES = [(800, "words", True), (3_000, None, True), (3_000, None, False), (22_500, None, True)]
"""The number of texts, their encoder, and whether there are two classes."""


def tasks_of(texts, encoder, has_two_classes):
    clinc = to.load_dataset("clinc150", encoder=encoder)
    rng = np.random.default_rng(0)
    tasks = [task[rng.permutation(len(task))[: texts // len(clinc)]] for task in clinc]
    return to.TaskSet(
        [to.Task(task.name, task.X, task.y % 2 if has_two_classes else task.y) for task in tasks], "logistic"
    )


def main(most_texts="22500"):
    for texts, encoder, has_two_classes in CASES:
        if texts <= int(most_texts):
            tasks = tasks_of(texts, encoder, has_two_classes)
            start = time.process_time()
            advice = to.advise(tasks)
            seconds = time.process_time() - start
            case = f"{texts:,} texts, {len(tasks.features):,} features, {len(tasks.classes)} classes"
            print(f"{case}: {seconds:.0f} s. {advice.verdicts.learner}, {advice.order}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
