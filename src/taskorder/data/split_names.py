"""The names by which users mark their own splits, in files, folders and columns."""

import re
from collections import defaultdict
from collections.abc import Collection
from enum import IntEnum
from typing import NamedTuple


class Side(IntEnum):
    """Where the user has put a row. A later side is more strictly held out."""

    OPEN = 0
    TRAIN = 1
    VALIDATION = 2
    TEST = 3


SPLIT_WORD = re.compile(r"(?i)(?<![a-z])((train|test)(ing)?|val(id(ation)?)?|dev|eval)(set)?(?![a-z])")
_SHARD = re.compile(r"[-_.]\d+-of-\d+.*")


class SplitName(NamedTuple):
    side: Side
    rest: str
    """The name without the split's word, as "sst2" is of "sst2_train"."""


def split_name(name: str) -> SplitName:
    """Return the side that a name mentions, if any.

    >>> split_name("sst2_dev").rest, split_name("test-00000-of-00002"), split_name("latest").side
    ('sst2', SplitName(side=<Side.TEST: 3>, rest=''), <Side.OPEN: 0>)
    """
    words = list(SPLIT_WORD.finditer(name))
    if not words:
        return SplitName(Side.OPEN, name)
    word = words[-1]
    side = {"tr": Side.TRAIN, "te": Side.TEST}.get(word[0][:2].lower(), Side.VALIDATION)
    rest = _SHARD.sub("", name[: word.start()] + name[word.end() :])
    return SplitName(side, rest.strip("-_. "))


def paired(names: Collection[str]) -> dict[str, SplitName]:
    """Return those of some sibling names that are splits of the same thing, by their names.

    So `sst2_test` is a split beside `sst2_train` or `sst2`, while `blood_test` alone is only a name.
    """
    parsed = {name: split_name(name) for name in names}
    sides = defaultdict(set)
    for each in parsed.values():
        sides[each.rest.casefold()].add(each.side)
    return {name: each for name, each in parsed.items() if each.side and len(sides[each.rest.casefold()]) > 1}
