"""A stand-in for a user's script, which logs its calls. It is run as: script.py train|score ...

A model is the list of tasks learned. A task keeps the less of its worth, the longer ago it was learned, and the test
scores favour other tasks than the validation scores. The file `trouble.tmp` may hold code to run first.
"""

import json
import os
import sys


def worth(task, split, seed):
    return (sum(task.encode()) * (7 if split == "test" else 3) % 11 + 1) / 12 + seed / 1000


def retained(order, split, seed=0):
    return [worth(task, split, seed) * 0.5 ** (len(order) - 1 - place) for place, task in enumerate(order)]


def load(folder):
    with open(f"{folder}/model.json") as file:  # noqa: PTH123 - pathlib would double the time to start
        return json.load(file)


def main(command, *arguments):
    if command == "train":
        init, task, seed, out = arguments
        model = {"order": [*(load(init)["order"] if init else []), task], "seed": int(seed)}
        kept = next(os.walk(out.rpartition("/")[0]))[1]
        call = model | {"held": sum(name[0] != "." for name in kept)}
    else:
        folder, split, *tasks = arguments
        model = load(folder)
        call = model | {"split": split, "tasks": tasks}
    with open("calls", "a") as file:  # noqa: PTH123
        file.write(json.dumps(call | {"command": command}) + "\n")
    if os.access("trouble.tmp", os.R_OK):
        with open("trouble.tmp") as file:  # noqa: PTH123
            exec(file.read(), locals() | {"os": os, "sys": sys})
    if command == "train":
        with open(f"{out}/model.json", "w") as file:  # noqa: PTH123
            json.dump(model, file)
        return
    scores = dict(zip(model["order"], retained(model["order"], split, model["seed"]), strict=True))
    print("loading, please wait")
    for task in tasks:
        print(f"{task},{scores[task]}" if command == "scores" else scores[task])


if __name__ == "__main__":
    main(*sys.argv[1:])
