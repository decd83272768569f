"""What a protocol makes of tasks that were read without knowing it."""

from itertools import compress

from taskorder.core.tasks import TaskSet
from taskorder.data.times import common_period, in_time

AS_LABELS = (
    "Under retention, the target's whole numbers are taken as classes. Set loss to 'squared' if they are amounts."
)


def as_learned(tasks: TaskSet, protocol: str) -> TaskSet:
    """Under retention, a target that may hold either amounts or labels holds labels. Each is its class's number."""
    if protocol != "retention" or not tasks._may_be_labels:
        return tasks
    count = 1 + int(max(task.y.max() for task in tasks))
    labelled = tasks._holding(tasks)
    labelled.loss = "logistic"
    labelled.classes = tuple(map(str, range(count)))
    labelled._may_be_labels = False
    labelled.notes = (*(note for note in tasks.notes if note != tasks._target_note), AS_LABELS)
    return labelled


def as_tested(tasks: TaskSet, protocol: str) -> TaskSet:
    """As the benchmark takes them, with a note on any that it cannot take."""
    retention, tested = protocol == "retention", as_learned(tasks, protocol)._holding(tasks)
    tested._scaled_on_pool = not (tasks._shipped or retention)
    if not (times := [task._times for task in tasks if task._times is not None]):
        return tested
    kept = [True] * len(tasks) if tasks.dealt else in_time(times, retention).tolist()
    tested.tasks = tuple(compress(tasks, kept))
    if left := len(tasks) - len(tested):
        why = "lack rows before or after" if retention else "begin after"
        tested.notes += (
            f"{left:,} of the {len(tasks):,} tasks {why} the cut in time, so the benchmark leaves them out.",
        )
    if common_period(list(compress(times, kept)), retention) is None:
        tested.notes += (
            "Too few tasks have rows both before and after any one time, so each task is split at a time of its own.",
        )
    return tested
