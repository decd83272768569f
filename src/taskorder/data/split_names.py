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


_WORD_END = r"(?:(?![a-z])|(?-i:(?<=[a-z])(?=[A-Z])))"  # also that of train in trainData
SPLIT_WORD = re.compile(rf"(?i)(?<![a-z])((train|test)(ing)?|val(id(ation)?)?|dev|eval|h[eo]ld-?out)(set)?{_WORD_END}")
_SIDES = {"tr": Side.TRAIN, "te": Side.TEST, "he": Side.TEST, "ho": Side.TEST}  # by the word's first letters
_OF_RESULTS = re.compile(r"(?i)results|predictions|metrics|submission")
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
    if not words or _OF_RESULTS.search(name):
        return SplitName(Side.OPEN, name)
    word = words[-1]
    side = _SIDES.get(word[0][:2].lower(), Side.VALIDATION)
    rest = _SHARD.sub("", name[: word.start()] + name[word.end() :])
    return SplitName(side, rest.strip("-_. "))


def paired(names: Collection[str]) -> dict[str, SplitName]:
    """Return those of some sibling names that are splits of the same thing, by their names.

    So `sst2_test` is a split beside `sst2_train` or `sst2`, while `blood_test` alone is only a name. What follows the
    split's word counts unless that leaves a name without a partner, as with `mnli_test_matched` beside `mnli_train`.
    """
    parsed = {name: split_name(name) for name in names}
    has_plain_train = SplitName(Side.TRAIN, "") in parsed.values()  # beside which test_hard is a test set
    by_start = {}
    for name, each in parsed.items():
        start = SPLIT_WORD.split(name)[0].strip("-_. ") if each.side else name
        by_start[name] = each._replace(rest=start if start or has_plain_train else each.rest)
    return _with_partners(by_start) | _with_partners(parsed)


def _with_partners(parsed: dict[str, SplitName]) -> dict[str, SplitName]:
    """Return the splits of those things that have both rows to train on and rows that are held out."""
    sides = defaultdict(set)
    for each in parsed.values():
        sides[each.rest.casefold()].add(each.side)
    whole = {rest for rest, found in sides.items() if min(found) <= Side.TRAIN < max(found)}
    return {name: each for name, each in parsed.items() if each.side and each.rest.casefold() in whole}
