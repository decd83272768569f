"""What a run may borrow from an earlier result folder.

A run group with the same hashes is borrowed at once. One with the same settings, but made by other code of the package,
is in doubt: its sample is run again, and it is borrowed only if that comes out the same.
"""

import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from taskorder.core.errors import TaskOrderError
from taskorder.core.files import Damaged
from taskorder.core.fingerprint import content_hash, digest
from taskorder.core.plugins import Plugin
from taskorder.pipeline.plan.costs import Work
from taskorder.pipeline.plan.datasets import Dataset
from taskorder.pipeline.plan.groups import Simulation
from taskorder.pipeline.plan.inputs import noted
from taskorder.store.results import SAMPLE, read_provenance


class Baseline:
    """`confirmed` has the folders of the run groups in doubt whose sample came out the same."""

    def __init__(self, config: dict[str, Any], confirmed: Collection[str]) -> None:
        self.folder, self._confirmed = Path(config["baseline"] or ""), set(confirmed)
        self.provenance = read_provenance(self.folder) if config["baseline"] else {"datasets": {}}
        theirs = self.provenance.get("config", config).get("protocol", "transfer")
        if theirs != config["protocol"]:
            raise TaskOrderError(f"The baseline is of the {theirs} protocol. Give another, or run without it.")
        sample = self.folder / SAMPLE
        self.sample = content_hash(sample) if config["baseline"] and sample.exists() else ""
        """The hash of its file. Without one, nothing is in doubt."""
        self.doubted: dict[str, Work] = {}
        """By the hash of their settings. `lends` fills it."""

    def lends(self, work: Work, dataset: Dataset, lent: str | None) -> bool:
        """`lent` is the hash that the baseline gives the run group of this name."""
        if not lent:
            return False
        if lent == runs_hash(work):
            return True
        if self.sample and (settings := settings_hash(work, dataset)) in self.provenance.get("samples", ()):
            self.doubted[settings] = work
        return work.group.folder in self._confirmed

    @contextmanager
    def reading(self) -> Iterator[Path]:
        try:
            yield self.folder
        except Damaged as error:  # not ours to remove
            raise TaskOrderError(f"{error} Restore the baseline, or run without it.") from None


def runs_hash(work: Work) -> str:
    """Equal for two run groups that give the same curves, however their params were chosen."""
    return digest(_identity(work), work.splits, work.repeats)


def lent_as(work: Work) -> str:
    """The hash under which a result folder lends these curves. None fits if they rest on other files."""
    return "" if isinstance(work.group, Simulation) and noted(work.group.reads) else runs_hash(work)


def settings_hash(work: Work, dataset: Dataset) -> str:
    """The same without the package's code. A user's code stays in it: an edit there is meant to change something."""
    group, identity = work.group, _identity(work) | {"data_hash": [dataset.sha256, dataset.options, *dataset.beside]}
    sources = group.sources if isinstance(group, Simulation) else {}
    plugins = [Plugin(noun, group.identity[noun], source) for noun, source in sources.items()]
    own = {plugin.noun: group.code[plugin.noun] for plugin in plugins if not plugin.is_built_in}
    return digest(identity | {"code": own}, work.splits, work.repeats)


def _identity(work: Work) -> dict[str, Any]:
    group = work.group
    return group.identity | ({"cells": group.settled_params(), "choice": ""} if isinstance(group, Simulation) else {})


def read_confirmed(path: Path) -> list[str]:
    """From the file of the step "recheck"."""
    try:
        return list(json.loads(path.read_bytes()))
    except (TypeError, ValueError):
        raise TaskOrderError(f"{path} is damaged. Remove it, and run again.") from None
