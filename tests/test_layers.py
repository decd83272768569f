"""Which part of the package may import which, even for types alone."""

import ast
import subprocess
import sys

import pytest

import taskorder
from taskorder.core.plugins import LEARNERS, ORDERERS
from tests.support import ROOT

PACKAGE = ROOT / "src/taskorder"
LAYERS = [
    *("errors", "arrays", "seeds", "files", "names", "cells", "limits", "counts", "isolation", "tasks", "problem"),
    *(
        "caches",
        "fingerprint",
        "plugins",
        "compiled",
        "lanes",
        "metrics",
        "store",
        "data",
        "curriculum",
        "learners",
        "orderers",
        "analysis",
    ),
    *("experiment", "report", "studies", "pipeline", "advice", "commands", "cli", "__main__"),
]
"""Each may import only those before it."""

SOURCES = {
    tuple(file.relative_to(PACKAGE).with_suffix("").parts): ast.parse(file.read_bytes())
    for file in sorted(PACKAGE.rglob("*.py"))
    if file != PACKAGE / "__init__.py"  # it lists the public names
}


def imports():
    """Pairs of a module and a name that it imports from the package."""
    for module, tree in SOURCES.items():
        for node in ast.walk(tree):
            if isinstance(node, ast.Import | ast.ImportFrom):
                assert not getattr(node, "level", 0), f"{module} has a relative import"
                for alias in node.names:
                    top, *parts = filter(None, [*getattr(node, "module", "").split("."), *alias.name.split(".")])
                    if top == "taskorder" and parts:
                        yield module, tuple(parts)


def test_imports_point_down():
    assert {module[0] for module in SOURCES} == set(LAYERS)
    assert [(a, b) for a, b in imports() if b[0] not in LAYERS[: LAYERS.index(a[0]) + 1]] == []


@pytest.mark.parametrize("family", [LEARNERS, ORDERERS])
def test_nothing_imports_a_learner_or_an_orderer_but_itself(family):
    members = {(f"{family.noun}s", name) for name in family.built_in}
    found = [(module, name[:2]) for module, name in imports() if name[:2] in members and module[:2] != name[:2]]
    assert found == ([] if family is LEARNERS else [(("experiment", "tuning"), ("orderers", "random"))])
    assert any(name[:2] in members for _, name in imports())


def test_no_code_compares_with_the_name_of_a_learner_or_an_orderer():
    """A study may speak of its own orderers. "curriculum" is also a step, and "linear" a weighting."""
    names = {*LEARNERS.built_in, *ORDERERS.built_in} - {"curriculum", "linear"}
    for module, tree in SOURCES.items():
        for node in ast.walk(tree):
            if isinstance(node, ast.Compare) and module[0] != "studies":
                assert not names & {part.value for part in ast.walk(node) if isinstance(part, ast.Constant)}, module


def test_planning_loads_no_compiler_and_a_simulation_no_scikit_learn():
    code = """
import sys
from taskorder.pipeline.plan import config
from taskorder.pipeline.plan import plan
plan.Plan(config.resolve({"learners": "ella,random_effects"}))
assert not {"numba", "pandas", "sklearn"} & sys.modules.keys()
import taskorder.pipeline.steps.simulate, taskorder.learners.builtin.ella.engine, taskorder.learners.builtin.random_effects.engine
assert not {"matplotlib", "sklearn"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_public_names_of_every_release_are_there():
    first = "CurriculumSampler ELLA Task TaskOrderError TaskSet View check_orderer load_dataset load_results"
    names = {*first.split(), "order_tasks", "read_tasks", "check_learner", "make_learner", "advise"}
    assert set(taskorder.__all__) == names
    assert all(callable(getattr(taskorder, name)) for name in names)
