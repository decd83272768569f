"""Many orders of the same tasks, with each prefix that they have in common learned once."""

from collections.abc import Iterable, Iterator, Mapping

from taskorder.learners.engine import Engine

Order = tuple[int, ...]


def learn_orders(known: Mapping[Order, Engine], orders: Iterable[Order]) -> Iterator[tuple[Order, Engine]]:
    """Each prefix that is not `known`, with an engine that has learned it. `known` has at least the empty one.

    As many orders as the engine trains at once advance together, a task at a time.
    """
    root, ordered, last = known[()], sorted(orders), dict[Order, Engine]()
    for start in range(0, len(ordered), root.together):
        some, held, last = ordered[start : start + root.together], {**known, **last}, {}
        level: dict[Order, Engine] = {(): root}
        for length in range(1, len(some[0]) + 1):
            prefixes = dict.fromkeys(order[:length] for order in some)
            new = [prefix for prefix in prefixes if prefix not in held]
            learned = root.after_each([level[prefix[:-1]] for prefix in new], [prefix[-1] for prefix in new])
            level = {prefix: held[prefix] for prefix in prefixes if prefix in held} | dict(
                zip(new, learned, strict=True)
            )
            last[some[-1][:length]] = level[some[-1][:length]]
            yield from zip(new, learned, strict=True)
