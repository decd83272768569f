"""Blocks of splits and repeats: one job, and one shard, each."""

import re
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from typing import NamedTuple


class Block(NamedTuple):
    splits: range
    repeats: range

    def __str__(self) -> str:
        return f"splits{self.splits[0]}-{self.splits[-1]}_repeats{self.repeats[0]}-{self.repeats[-1]}"

    @classmethod
    def parse(cls, name: str) -> "Block":
        a, b, c, d = map(int, re.findall(r"\d+", name))
        return cls(range(a, b + 1), range(c, d + 1))


def finished(folder: Path) -> list[Block]:
    """The folder's name holds the hash of its run group, so a stale shard is never in it."""
    return [Block.parse(path.stem) for path in folder.glob("splits*-*_repeats*-*.parquet")]


def cover(splits: int, repeats: int, done: Iterable[Block], runs_per_job: int) -> list[Block]:
    """Blocks that hold every wanted run: finished ones wherever possible, and new ones for the rest.

    So adding or removing splits or repeats, or changing the size of jobs, repeats no run.

    >>> [str(block) for block in cover(3, 4, [Block(range(2), range(4))], runs_per_job=2)]
    ['splits0-1_repeats0-3', 'splits2-2_repeats0-1', 'splits2-2_repeats2-3']
    """
    done = sorted(done, key=lambda block: (-block.repeats.stop, -len(block.splits), block.splits.start))
    used: dict[Block, None] = {}
    gaps = []
    for split in range(splits):
        start, mine = 0, [block for block in done if split in block.splits]
        while start < repeats:
            if block := next((block for block in mine if start in block.repeats), None):
                used[block], start = None, block.repeats.stop
                continue
            stop = min([repeats, *(block.repeats.start for block in mine if block.repeats.start > start)])
            gaps += [(piece.start, piece.stop, split) for piece in _even(range(start, stop), runs_per_job)]
            start = stop
    # Gaps of the same repeats in consecutive splits share a job, as far as they fit.
    for (start, stop, _), group in groupby(enumerate(sorted(gaps)), lambda g: (*g[1][:2], g[1][2] - g[0])):
        numbers = [gap[2] for _, gap in group]
        for part in _even(range(numbers[0], numbers[-1] + 1), max(1, runs_per_job // (stop - start))):
            used[Block(part, range(start, stop))] = None
    return list(used)


def _even(whole: range, most: int) -> list[range]:
    count = -(-len(whole) // most)
    return [whole[i * len(whole) // count : (i + 1) * len(whole) // count] for i in range(count)]
