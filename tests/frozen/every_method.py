"""A user's orderer, written against release 0.1.0, that reads all of the view."""

import numpy as np

SEEN = []


def sizes(view, power):
    return [len(view.tasks[task]) ** power for task in view.batch]


def scores(view, weight=1.0):
    learner, tasks = view.learner, view.candidates
    codes, what_if = learner.code(tasks), learner.what_if(tasks)
    learned = [task for task in view.received if learner.learned_rows(task)]
    later = learner.after(tasks[:2])
    parts = [
        tasks,
        view.batch,
        view.received,
        -1 if view.target is None else view.target,
        view.classification,
        view.rng.random(2),
        view.once(sizes, 2),
        [[int(rows.name[1:]), rows.X.sum(), rows.y.sum()] for rows in view.tasks.values()],
        learner.basis,
        learner.lam,
        learner.theta(tasks),
        codes,
        learner.misfit(tasks, codes),
        learner.row_loss(tasks[0], codes @ learner.basis.T),
        *what_if,
        learner.what_if(tasks, codes).log_det,
        learner.best_loss(what_if.bases, view.received),
        learner.mean_loss(what_if.bases, tasks, codes),
        learner.precision(tasks, codes, codes[0]),
        learner.learned_code(learned),
        [learner.learned_rows(task) for task in view.received],
        later.basis,
        later.code(tasks),
    ]
    SEEN.append([np.ravel(part) @ np.cos(np.arange(np.size(part))) for part in parts])
    return weight * learner.misfit(tasks, codes) - what_if.objective
