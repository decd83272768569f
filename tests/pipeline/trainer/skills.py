"""A stand-in for a user's script that can run every strategy, and logs its calls: skills.py train|merge|score ...

A model is a skill for each task, and its path says how it was made. A training brings each task among its rows closer
to the skill 1, the more so the more rows it has, and lets the others fade. `trouble.tmp` may hold code to run first.
"""

import json
import os
import sys
from collections import Counter

FADING = {"a": 0.9, "b": 0.5, "c": 0.7, "d": 0.8}
START = {"skills": {"general": 0.8}, "path": []}


def load(folder):
    if not os.path.isdir(folder):  # noqa: PTH112 - pathlib would double the time to start
        return START
    with open(f"{folder}/model.json") as file:  # noqa: PTH123
        return json.load(file)


def trained(skills, counts):
    """`counts` has the number of each task's rows."""
    new = {task: skill * FADING.get(task, 0.95) for task, skill in skills.items()}
    for task, count in counts.items():
        new[task] = 1 - (1 - new.get(task, 0)) * 0.8**count
    return new


def mean(models):
    return {task: sum(each.get(task, 0) for each in models) / len(models) for task in set().union(*models)}


def main(command, *arguments):
    if command == "train":
        init, seed, out, *given = arguments
        before = load(init)
        if given[0].endswith(".jsonl"):
            with open(given[0]) as file:  # noqa: PTH123
                rows = list(map(json.loads, file))
            counts = Counter(row["task"] for row in rows)
            call = {"rows": [row["text"] for row in rows], "label": given[1]}
        else:
            cut = given.index("--earlier")
            counts = dict.fromkeys(given[:cut], 10) | dict.fromkeys(given[cut + 1 :], 1)
            call = {"tasks": given[:cut], "earlier": given[cut + 1 :], "label": "+".join(given[:cut])}
        step = call["label"] + ("*" if len(counts) > 1 else "")
        model = {"skills": trained(before["skills"], counts), "path": [*before["path"], step]}
        call["seed"] = int(seed)
    elif command == "merge":
        out, *folders = arguments
        models = list(map(load, folders))
        model = {"skills": mean([each["skills"] for each in models]), "path": [[each["path"] for each in models]]}
        call = {}
    else:
        folder, split, *tasks = arguments
        model = load(folder)
        call = {"split": split, "tasks": tasks}
    held = [name for name in os.listdir(out.rpartition("/")[0]) if name[0] != "."] if command != "score" else []  # noqa: PTH208
    with open("calls", "a") as file:  # noqa: PTH123
        file.write(json.dumps(call | {"command": command, "path": model["path"], "held": len(held)}) + "\n")
    if os.access("trouble.tmp", os.R_OK):
        with open("trouble.tmp") as file:  # noqa: PTH123
            exec(file.read(), locals() | {"os": os, "sys": sys})
    if command == "score":
        for task in tasks:
            print(f"{task},{model['skills'].get(task, 0) * (0.99 if split == 'test' else 1)}")
    else:
        with open(f"{out}/model.json", "w") as file:  # noqa: PTH123
            json.dump(model, file)


if __name__ == "__main__":
    main(*sys.argv[1:])
