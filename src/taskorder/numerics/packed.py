"""Symmetric matrices that are packed: the lower triangle, by rows."""

import functools

import numpy as np

from taskorder.core.arrays import Floats, Ints
from taskorder.numerics.compiled import kernel
from taskorder.numerics.simd import LANES, gather, load, store
from taskorder.numerics.tiled import aligned, as_columns, eight, strips_for


@functools.cache
def packed_index(d: int) -> Ints:
    """Where each entry of a symmetric matrix lies when packed: `packed[packed_index(d)]` unpacks."""
    i, j = np.indices((d, d))
    high = np.maximum(i, j)
    return high * (high + 1) // 2 + np.minimum(i, j)


@kernel
def packed_times(matrices: Floats, rows: Ints, vectors: Floats) -> Floats:
    """Each of these packed matrices times its vector."""
    n, d = vectors.shape
    found, V, sums = np.empty((n, d)), as_columns(vectors, np.arange(n)), aligned(d, LANES)
    for s in range(strips_for(n)):
        some, v = eight(rows, s * LANES), V[s]
        for i in range(d):
            at, v_i = i * (i + 1) // 2, load(v, i, 0)
            own = gather(matrices, some, at + i) * v_i
            for j in range(i):
                entry = gather(matrices, some, at + j)
                own += entry * load(v, j, 0)
                store(sums, j, 0, load(sums, j, 0) + entry * v_i)
            store(sums, i, 0, own)
        for t in range(s * LANES, min(n, (s + 1) * LANES)):
            for i in range(d):
                found[t, i] = sums[i, t % LANES]
    return found
