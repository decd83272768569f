"""Three updates of the basis, column by column (after Ruvolo and Eaton, 2014; the details are our reading).

Each gives a new state from one that already holds the new task, and acts only on the columns that its code uses.

- incremental: l_j = (A_jj / T + lambda I)^-1 (b_j - the sum of A_jm l_m over the other m) / T, in d by d blocks.
  Repeated sweeps over all columns converge to ELLA's basis.
- svd: over the learned tasks that use j, E has the columns theta_i - the sum of l_m s_i[m] over the other m. M is the
  mean of their D_i, and W holds each 1'D_i 1 as a share of the sum. With u the top left singular vector of
  M^(1/2) E W^(1/2), l_j = M^(-1/2) u, and s_i[j] = l_j'D_i e_i / l_j'D_i l_j. It ignores lambda.
- dual: the svd step, kept only if the objective is no worse, and then the incremental one.

An orderer that asks what learning a task would do is answered with the same update, and the codes that it leaves.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dposv, dpotrf, dsyevr, dtrtrs

from taskorder.core.arrays import Floats
from taskorder.core.errors import TaskOrderError
from taskorder.learners.builtin.ella.basis import SINGULAR
from taskorder.learners.builtin.ella.sums import Sums, Term
from taskorder.numerics.packed import packed_index, packed_times


class State(NamedTuple):
    components: Floats
    """The basis, transposed: its row j is the column l_j."""
    terms: dict[int, Term]
    sums: Sums


def incremental(state: State, columns: Sequence[int], mu: float, lam: float) -> State:
    """l_j = (A_jj + T lambda I)^-1 (b_j - the sum of A_jm l_m over the other m)."""
    components, sums = state.components.copy(), state.sums
    for j in columns:
        block = sums.block(j)
        block.flat[:: len(block) + 1] += sums.tasks * lam
        _, components[j], failed = dposv(block.T, sums.b[j] - sums.from_others(j, components), 1, 1)
        if failed:
            raise TaskOrderError(SINGULAR)
    return state._replace(components=components)


def svd(state: State, columns: Sequence[int], mu: float, lam: float) -> State:
    """l_j, and each task's weight on it, from the best rank-one fit of what the other columns leave."""
    components, index = state.components.copy(), packed_index(state.components.shape[1])
    codes, D, theta, D_theta, _ = map(np.array, zip(*state.terms.values(), strict=True))
    sizes = D @ np.bincount(index.ravel())  # 1'D 1
    for j in columns:
        users = np.flatnonzero(codes[:, j])
        codes[:, j] = 0
        E, M, w = theta[users] - codes[users] @ components, D[users].mean(axis=0)[index], sizes[users]
        column = _leading(M, E * np.sqrt(w / w.sum())[:, None])
        components[j] = column if column @ components[j] >= 0 else -column  # its sign is free
        D_l = packed_times(D, users, np.tile(components[j], (len(users), 1)))
        codes[users, j] = np.vecdot(D_l, E) / (D_l @ components[j])
    constants = mu * np.abs(codes).sum(axis=1) + np.vecdot(theta, D_theta)
    pairs = zip(state.terms.items(), codes, constants.tolist(), strict=True)
    terms = {task: Term(code, old.D, old.theta, old.D_theta, constant) for (task, old), code, constant in pairs}
    return State(components, terms, Sums.of(codes, D, D_theta, constants))


def dual(state: State, columns: Sequence[int], mu: float, lam: float) -> State:
    """The svd step, if it makes the objective no worse, and then the incremental one."""
    fitted = svd(state, columns, mu, lam)
    kept = min(fitted, state, key=lambda each: each.sums.objective(each.components, lam))
    return incremental(kept, columns, mu, lam)


UPDATES: dict[str, Callable[[State, Sequence[int], float, float], State]] = {
    update.__name__: update for update in (incremental, svd, dual)
}


def _leading(M: Floats, rows: Floats) -> Floats:
    """M^(-1/2) u, for the top left singular vector u of M^(1/2) rows'. Any root of M gives the same."""
    root, singular = dpotrf(M)
    whitened = rows @ root.T
    _, u, _, _, failed = dsyevr(whitened.T @ whitened, range="I", il=len(M), iu=len(M))
    if singular or failed:
        raise TaskOrderError(SINGULAR)
    return dtrtrs(root, u[:, 0])[0]
