"""Deleting the checkpoints that no job and no answer needs. Each job does so as it ends.

What is unneeded stays so, and each job is marked done before it looks. So jobs need no lock.
"""

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from taskorder.pipeline.trainer.folder import Trainings
from taskorder.pipeline.trainer.round_file import Contender, RoundFile, validation_scores


def delete_unneeded(round_: RoundFile, folder: Path) -> None:
    """Delete what the round in this folder has no more use for."""
    trainings = Trainings(Path(round_.trainings))
    present = trainings.checkpoints.temporary_states()
    waiting = round_.steps.keys() - {path.name for path in folder.iterdir()}
    trainings.checkpoints.delete(present - needed_states(round_, present, waiting))


def needed_states(round_: RoundFile, present: Collection[str], waiting: Collection[str]) -> set[str]:
    """Return the states whose checkpoints must stay. `present` are those that have one, and `waiting` the jobs left."""
    trainings = Trainings(Path(round_.trainings))
    sources = [source for state in waiting for source in round_.steps[state].sources]
    needed = {*waiting, *sources, *round_.keep}
    for contenders in (round_.orders, round_.alternatives):
        at_hand = {state: contenders[state] for state in contenders if state in present}
        needed.update(_leader(round_, at_hand, trainings))
        # On a shared file system, another job's scores may show later than its checkpoint.
        needed.update(state for state, keys in at_hand.items() if not all(map(trainings.scoring, keys.validation)))
    if round_.parents:  # the leading order may have ended since `present` was read
        needed.update(_leader(round_, round_.orders, trainings))
    return _with_ancestors(needed, round_.parents)


def _leader(round_: RoundFile, contenders: Mapping[str, Contender], trainings: Trainings) -> list[str]:
    """Return the state that wins so far, by the same objective as the study's, or none if none has its scores."""
    scores = validation_scores(contenders, trainings, round_.metric)
    return [round_.objective.best(scores)] if scores else []


def _with_ancestors(states: Iterable[str], parents: Mapping[str, str]) -> set[str]:
    found = set[str]()
    for state in states:
        while state and state not in found:
            found.add(state)
            state = parents.get(state, "")
    return found
