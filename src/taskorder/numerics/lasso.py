"""Tiny lassos, a column each, by the exact active-set method.

Solve on the active components; if a sign would flip, stop at that zero and drop the component; otherwise admit the
component that most breaks the optimality condition. A lane that is at its optimum stays there while the others move.
Every move lowers the objective, so only rounding can make it circle, and the limit on moves ends that at the optimum.

`live` lists the first column of each group of lanes that is still moving. The loops over it are the inner ones,
since those over the components are too short to run well.
"""

import numpy as np

from taskorder.core.arrays import Floats, Ints
from taskorder.numerics.compiled import inner
from taskorder.numerics.simd import LANES, Lanes, anywhere, load, store, where

JITTER = 1e-10  # on the Gram matrix's diagonal, as in the ELLA authors' release
REACH, STRONGEST, ADMITTED, GOAL = range(4)  # rows of `work`: the goal has k, and the factor follows


@inner
def work_rows(k: int) -> int:
    return GOAL + k + k * (k + 1)


@inner
def minimise(
    gram: Floats, target: Floats, half: float, warm: bool, signs: Floats, codes: Floats, work: Floats, live: Ints
) -> None:
    """The codes with the least 2 half |s|_1 + s' gram s - 2 s' target, for a packed gram.

    `signs` ends as theirs. If `warm` it comes as a guess, and otherwise the solution without a penalty gives one.
    """
    k, count = len(signs), len(live)
    for i in range(count):
        live[i] = i * LANES
        for a in range(k):
            store(codes, a, i * LANES, 0.0)
            if not warm:
                store(signs, a, i * LANES, 1.0)
    for move in range(0 if warm else -1, 20 * k + 20):
        _aim(gram, target, 0.0 if move < 0 else half, signs, work, live[:count])
        if move < 0:
            for a in range(k):
                for t in live:
                    store(signs, a, t, _sign(load(work, GOAL + a, t)))
            continue
        _move(signs, codes, work, live[:count])
        _admit(gram, target, half, signs, codes, work, live[:count])
        moving, count = live[:count], 0
        for t in moving:
            live[count] = t
            count += anywhere((load(work, REACH, t) <= 1.0) | (load(work, ADMITTED, t) > -1.0))
        if not count:
            break


@inner
def _aim(gram: Floats, target: Floats, half: float, signs: Floats, work: Floats, live: Ints) -> None:
    """The goal: the optimum if the signs were right. It is by LDL', with 1 / D = 0 for a component left out."""
    k = len(signs)
    plain, scaled = GOAL + k, GOAL + k + k * (k + 1) // 2  # LD, and L with 1 / D on its diagonal
    for a in range(k):
        row = a * (a + 1) // 2
        for b in range(a):
            other = b * (b + 1) // 2
            for t in live:
                value = load(gram, row + b, t)
                for e in range(b):
                    value -= load(work, plain + row + e, t) * load(work, scaled + other + e, t)
                store(work, plain + row + b, t, value)
                store(work, scaled + row + b, t, value * load(work, scaled + other + b, t))
        for t in live:
            pivot, right = load(gram, row + a, t), load(target, a, t) - half * load(signs, a, t)
            for b in range(a):
                value = load(work, plain + row + b, t)
                pivot, right = pivot - value * load(work, scaled + row + b, t), right - value * load(work, GOAL + b, t)
            inverse = abs(load(signs, a, t)) / (where(pivot < 0.0, 0.0, pivot) + JITTER)
            store(work, scaled + row + a, t, inverse)
            store(work, GOAL + a, t, right * inverse)
    for a in range(k - 1, 0, -1):
        for b in range(a):
            for t in live:
                share = load(work, scaled + a * (a + 1) // 2 + b, t)
                store(work, GOAL + b, t, load(work, GOAL + b, t) - share * load(work, GOAL + a, t))


@inner
def _move(signs: Floats, codes: Floats, work: Floats, live: Ints) -> None:
    """Toward the goal. The reach is the share of the way at which a component is dropped, or infinity."""
    zero_at = GOAL + len(signs)  # in the place of the factor
    for a in range(len(signs)):
        for t in live:
            code, goal = load(codes, a, t), load(work, GOAL + a, t)
            share = where(goal * load(signs, a, t) < 0.0, code / (code - goal), np.inf)
            store(work, zero_at + a, t, share)
            store(work, REACH, t, where(load(work, REACH, t) < share, load(work, REACH, t), share) if a else share)
    for a in range(len(signs)):
        for t in live:
            goal, reach = load(work, GOAL + a, t), load(work, REACH, t)
            dropped = (load(work, zero_at + a, t) == reach) & (reach <= 1.0)
            code = where(reach <= 1.0, (1.0 - reach) * load(codes, a, t) + reach * goal, goal)
            store(codes, a, t, where(dropped, 0.0, code))
            store(signs, a, t, where(dropped, 0.0, load(signs, a, t)))


@inner
def _admit(gram: Floats, target: Floats, half: float, signs: Floats, codes: Floats, work: Floats, live: Ints) -> None:
    """In the lanes that reached their goal. Where none is admitted, its number is -1."""
    k = len(signs)
    for t in live:
        store(work, STRONGEST, t, half)
        store(work, ADMITTED, t, -1.0)
    for a in range(k):
        for t in live:
            pull, at = load(target, a, t), a * (a + 1) // 2
            for b in range(k):
                pull -= load(gram, at, t) * load(codes, b, t)
                at += 1 if b < a else b + 1
            strongest = load(work, STRONGEST, t)
            stronger = (load(signs, a, t) == 0.0) & (load(work, REACH, t) > 1.0) & (abs(pull) > abs(strongest))
            store(work, STRONGEST, t, where(stronger, pull, strongest))
            store(work, ADMITTED, t, where(stronger, a, load(work, ADMITTED, t)))
    for a in range(k):
        for t in live:
            store(signs, a, t, where(load(work, ADMITTED, t) == a, _sign(load(work, STRONGEST, t)), load(signs, a, t)))


@inner
def _sign(values: Lanes) -> Lanes:
    return where(values > 0.0, 1.0, where(values < 0.0, -1.0, 0.0))
