"""The code that hands a class order to other libraries, run against what each library does with it."""

from types import SimpleNamespace

import numpy as np
import pytest

from taskorder.report.class_order import hand_off


@pytest.mark.parametrize(
    "labels", [list(range(6)), [1, 2, 3, 4, 10, 11], ["C", "C++", "Go", "it's", 'say "no"', "x\ny"]]
)
def test_each_library_gets_the_tasks_in_their_order(labels):
    groups = [[labels[place] for place in own] for own in ([4, 1, 5], [0], [3, 2])]
    names = ["+".join(map(str, own)) for own in groups]
    given = {f"task {n}": list(map(str, own)) for n, own in enumerate((labels[:2], labels[2:4], labels[4:]))}
    scope = dict.fromkeys(("train", "test", "dataset")) | {"args": SimpleNamespace(), "iCIFAR100": SimpleNamespace()}
    scope |= dict.fromkeys(("nc_benchmark", "ClassIncremental"), lambda *_, **options: SimpleNamespace(**options))
    exec(hand_off(names, given).code("class"), scope := scope | {"numpy": np})

    targets = np.array([scope.get("labels", labels).index(label) for own in groups for label in own])
    assert np.argsort(scope["scenario"].class_order)[targets].tolist() == list(range(6))  # Continuum's new labels
    assert scope["args"].class_order[targets].tolist() == list(range(6))  # Mammoth's
    assert [scope["iCIFAR100"].class_order.index(each) for each in targets] == list(range(6))  # PyCIL's
    assert scope["benchmark"].fixed_class_order == targets.tolist()
    assert (scope["scenario"].increment, scope["benchmark"].per_exp_classes) == ([3, 1, 2], {0: 3, 1: 1, 2: 2})


def test_tasks_of_a_column_give_their_classes():
    handed = hand_off(["pets", "cars"], {"cars": ["van", "bus"], "pets": ["cat", "dog"]})
    assert handed == (["bus", "cat", "dog", "van"], [1, 2, 3, 0], [2, 2])
