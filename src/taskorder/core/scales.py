"""Whether tasks' scores are on one scale. A mean of an accuracy of 0.9 and a BLEU of 32 would go by the BLEU alone."""

import math
from collections.abc import Container, Mapping, Sequence
from statistics import median

FULL_MARKS = (1, 100)
"""The usual upper ends of a score: that of a fraction, and that of a percentage."""
ROUNDING = 1.001
PAST_FULL_MARKS = 2  # times: a fraction that reaches 1.1 is no percentage
FAR_APART = 10  # times: the losses of different tasks may well differ by less


def mixed_scales(just_learned: Mapping[str, Sequence[float]], stated: Container[str], are_errors: bool) -> str:
    """Return a sentence that names two tasks which are evidently on different scales, or "" if there are none.

    `just_learned` has each task's scores from the steps that learned it, divided by its scale. Two tasks whose
    scales the user has `stated` are not compared.

    >>> mixed_scales({"chat": [0.9, 0.8], "sums": [0.02], "news": [32]}, (), are_errors=False)
    "Task 'news' scores about 32 and task 'sums' about 0.02, so they seem to be on different scales."
    >>> mixed_scales({"chat": [0.05], "news": [1.8]}, (), are_errors=True)
    ''
    """
    finite = {task: list(filter(math.isfinite, scores)) for task, scores in just_learned.items()}
    typical = {task: median(scores) for task, scores in finite.items() if scores}
    ranked = sorted(typical, key=lambda task: abs(typical[task]))
    unstated = [task for task in ranked if task not in stated]
    if not unstated:
        return ""
    are_errors = are_errors or min(typical.values()) < -1
    for small, large in ((unstated[0], ranked[-1]), (ranked[0], unstated[-1])):
        if _are_apart(abs(typical[small]), abs(typical[large]), are_errors):
            return (
                f"Task '{large}' scores about {typical[large]:.3g} and task '{small}' about {typical[small]:.3g}, "
                "so they seem to be on different scales."
            )
    return ""


def _are_apart(small: float, large: float, are_errors: bool) -> bool:
    """Return whether one score stays within full marks that the other far exceeds. Errors have no full marks."""
    if not are_errors and any(small <= ROUNDING * top and large > PAST_FULL_MARKS * top for top in FULL_MARKS):
        return True
    could_be_percentages = not are_errors and large <= ROUNDING * FULL_MARKS[-1]
    return large > FAR_APART * max(small, 1) and not could_be_percentages
