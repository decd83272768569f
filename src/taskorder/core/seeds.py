"""Named random streams, so that a draw depends on what it is for and never on what ran before it."""

import hashlib

import numpy as np

Key = tuple[int | str, ...]


def stream(*key: int | str) -> np.random.Generator:
    """The generator of one name, such as `stream(seed, "final", split, "pool", repeat)`."""
    digest = hashlib.sha256("\0".join(map(str, key)).encode()).digest()
    return np.random.Generator(np.random.PCG64(int.from_bytes(digest[:16], "little")))
