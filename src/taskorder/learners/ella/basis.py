"""The linear system of the basis, (A + T lambda I) vec(L) = b, and what one more task would do to it."""

import math
from collections.abc import Iterable
from typing import NamedTuple, Protocol

import numpy as np
from scipy.linalg.lapack import dposv, dpotri

from taskorder.arrays import Floats, Ints
from taskorder.compiled import kernel
from taskorder.errors import TaskOrderError
from taskorder.learners.cholesky import padded, solve_all
from taskorder.learners.fits import Fits

SINGULAR = "The basis update is singular or non-finite. Scale the data, or raise lambda or ridge."


class Term(NamedTuple):
    """What one task put into the system. `constant` is mu |s|_1 + theta' D theta."""

    code: Floats
    D: Floats
    theta: Floats
    D_theta: Floats
    constant: float


class Outcomes(Protocol):
    """For each candidate, the state that learning it would give."""

    @property
    def bases(self) -> Floats:
        """L_t, as (candidates, d, k)."""

    @property
    def log_det(self) -> Floats:
        """log det (A / T + lambda I)."""

    @property
    def objective(self) -> Floats:
        """lambda |L_t|^2 + the mean loss of the tasks then learned, each with the code that it then has."""


class WhatIf(NamedTuple):
    """Outcomes that are all worked out at once."""

    bases: Floats
    log_det: Floats
    objective: Floats


class System:
    """Sums over the tasks learned. Their total loss at L is vec(L)' A vec(L) - 2 b' vec(L) + constant."""

    def __init__(self, A: Floats, b: Floats, constant: float = 0.0, count: int = 0) -> None:
        self.A, self.b, self.constant, self.count = A, b, constant, count

    @classmethod
    def of(cls, terms: Iterable[Term], size: int) -> "System":
        system = cls(np.zeros((size, size)), np.zeros(size))
        for term in terms:
            system.put(term, None)
        return system

    def copy(self) -> "System":
        return System(self.A.copy(), self.b.copy(), self.constant, self.count)

    def put(self, term: Term, replacing: Term | None) -> None:
        """Add a task's term, first taking out the one that it was learned with before."""
        if replacing:
            _add(self.A, self.b, replacing.code, replacing.D, replacing.D_theta, -1)
            self.constant -= replacing.constant
        else:
            self.count += 1
        _add(self.A, self.b, term.code, term.D, term.D_theta, 1)
        self.constant += term.constant

    def solve(self, shift: float) -> tuple[Floats, Floats]:
        """The Cholesky factor of A + shift I, and the solution."""
        factor, solution, failed = dposv(_shifted(self.A, shift).T, self.b, 1, 1)  # lower, overwrite
        if failed:
            raise TaskOrderError(SINGULAR)
        return factor, solution

    def with_new(self, fits: Fits, tasks: Ints, codes: Floats, mu: float, lam: float) -> WhatIf:
        """Add each task in turn, from one factorisation for all.

        With M = A + T lambda I and U = s (x) I, a task adds U D U'. By Woodbury's identity it moves
        the solution by M^-1 U z, where (D^-1 + U' M^-1 U) z = theta - L s: a system of size d, not kd.
        """
        count, k, d = self.count + 1, codes.shape[1], fits.theta.shape[1]
        factor, base = self.solve(count * lam)
        log_det = _log_det(factor, count)
        inverse = dpotri(factor, 1, 1)[0].T  # lower, overwrite
        components, log_dets, added = _woodbury(
            inverse, base.reshape(k, d), fits.theta, fits.D_inverse, fits.log_det_D, tasks, codes, float(mu)
        )
        if not math.isfinite(log_dets @ added):
            raise TaskOrderError(SINGULAR)
        objective = (added + (self.constant - self.b @ base)) / count
        return WhatIf(components.swapaxes(1, 2), log_dets + log_det, objective)

    def with_replaced(self, term: Term, replacing: Term | None, lam: float) -> tuple[Floats, float, float]:
        """One row of a `WhatIf` for a task that is learned again, which changes A by more than rank d."""
        system = self.copy()
        system.put(term, replacing)
        factor, solution = system.solve(system.count * lam)
        objective = float(system.constant - system.b @ solution) / system.count
        return solution.reshape(len(term.code), -1).T, _log_det(factor, system.count), objective


@kernel
def _add(A: Floats, b: Floats, code: Floats, D: Floats, D_theta: Floats, sign: int) -> None:
    """A += sign kron(s s', D) and b += sign kron(s, D theta), for a packed D."""
    k, d = len(code), len(D_theta)
    full, blocks = np.empty((d, d)), A.reshape(k, d, k, d)
    for i in range(d):
        for j in range(i + 1):
            full[i, j] = full[j, i] = D[i * (i + 1) // 2 + j]
    for a in range(k):
        for i in range(d):
            b[a * d + i] += sign * code[a] * D_theta[i]
            for e in range(k):
                weight = sign * code[a] * code[e]
                for j in range(d):
                    blocks[a, i, e, j] += weight * full[i, j]


@kernel
def _shifted(A: Floats, shift: float) -> Floats:
    shifted = np.empty_like(A)
    for i in range(len(A)):
        for j in range(len(A)):
            shifted[i, j] = A[i, j]
        shifted[i, i] += shift
    return shifted


@kernel
def _log_det(factor: Floats, count: int) -> float:
    """log det (M / count), from the Cholesky factor of M."""
    return 2 * np.log(np.diag(factor)).sum() - len(factor) * np.log(count)


@kernel
def _woodbury(
    inverse: Floats,
    base: Floats,
    theta: Floats,
    D_inverse: Floats,
    log_det_D: Floats,
    tasks: Ints,
    codes: Floats,
    mu: float,
) -> tuple[Floats, Floats, Floats]:
    """Each task's new basis, and what it adds to log det M and to the least total objective.

    With S = D^-1 + U' M^-1 U and r = theta - L s, those are log det (D S) and mu |s|_1 + r' S^-1 r.
    `inverse` comes as its upper triangle. Tasks lie in lanes.
    """
    (n, k), d = codes.shape, base.shape[1]
    lanes, packed = padded(n), d * (d + 1) // 2
    for i in range(k * d):
        for j in range(i):
            inverse[i, j] = inverse[j, i]
    blocks, pairs = np.empty((k * (k + 1) // 2, packed)), np.zeros((k * (k + 1) // 2, lanes))
    for a in range(k):
        for b in range(a + 1):
            pair, at = a * (a + 1) // 2 + b, 0
            for i in range(d):
                for j in range(i + 1):
                    blocks[pair, at] = inverse[a * d + i, b * d + j] + inverse[b * d + i, a * d + j]
                    at += 1
            for t in range(n):
                pairs[pair, t] = codes[t, a] * codes[t, b] * (0.5 if a == b else 1.0)
    S, z, fitted = np.dot(blocks.T, pairs), np.zeros((d, lanes)), np.dot(codes, base)
    for t in range(lanes):
        task = tasks[min(t, n - 1)]
        for at in range(packed):
            S[at, t] += D_inverse[task, at]
        for i in range(d):
            z[i, t] = theta[task, i] - fitted[min(t, n - 1), i]
    log_det, added = solve_all(S, z)
    pushes = np.empty((n, k, d))
    for t in range(n):
        log_det[t] += log_det_D[tasks[t]]
        for a in range(k):
            added[t] += mu * abs(codes[t, a])
            for i in range(d):
                pushes[t, a, i] = codes[t, a] * z[i, t]
    components = np.dot(pushes.reshape(n, k * d), inverse).reshape(n, k, d)
    for t in range(n):
        for a in range(k):
            for i in range(d):
                components[t, a, i] += base[a, i]
    return components, log_det[:n], added[:n]
