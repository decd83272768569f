"""The config's learners and orderers, loaded, checked and hashed."""

from typing import NamedTuple

from taskorder.core.errors import TaskOrderError
from taskorder.core.plugins import LEARNERS, ORDERERS, Plugin
from taskorder.core.problem import Problem
from taskorder.core.tasks import LOSSES
from taskorder.learners import registry as learners
from taskorder.learners.base.learner import Learner, only_a_line
from taskorder.orderers import RANDOM
from taskorder.orderers import registry as orderers
from taskorder.orderers.base import Orderer
from taskorder.pipeline.plan.config import Config
from taskorder.pipeline.plan.inputs import changes


class LoadedLearner(NamedTuple):
    learner: Learner
    plugin: Plugin
    hash: str


class LoadedOrderer(NamedTuple):
    orderer: Orderer
    plugin: Plugin
    hash: str


class LoadedPlugins:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.learners: dict[str, LoadedLearner] = {}
        self.orderers: dict[str, LoadedOrderer] = {}
        for name in config["learners"]:
            self._add(name)
        self.learners = dict(sorted(self.learners.items(), key=lambda pair: pair[1].learner.is_line))  # lines come last
        for name in dict.fromkeys([*config["orderers"], *config["tuning"]["orderers"]]):
            plugin = ORDERERS.find(name, config["custom_orderers"])
            orderer = orderers.load(plugin)
            self.orderers[name] = LoadedOrderer(orderer, plugin, orderers.orderer_hash(plugin, orderer))
        self._reads: dict[tuple[str, str], tuple[str, str]] = {}

    def _add(self, name: str) -> None:
        """A learner's control runs too, whether it is listed or not."""
        plugin = LEARNERS.find(name, self.config["custom_learners"])
        learner = learners.load(plugin)
        if learner.control and learner.control not in self.config["learners"]:
            self._add(learner.control)
        self.learners[name] = LoadedLearner(learner, plugin, learners.learner_hash(plugin, learner))

    @property
    def lines(self) -> list[str]:
        """The learners that are reference lines."""
        return [name for name, member in self.learners.items() if member.learner.is_line]

    def reads(self, learner: str, orderer: str) -> tuple[str, str]:
        """The folder of the notes on the files that a pair's own code reads, and a hash of those that have changed."""
        if (learner, orderer) not in self._reads:
            one, other = self.learners[learner], self.orderers[orderer]
            built_in = one.plugin.is_built_in and other.plugin.is_built_in
            notes = "" if built_in else f"{self.config['shards']}/reads/{one.hash}-{other.hash}"
            self._reads[learner, orderer] = notes, changes(notes)
        return self._reads[learner, orderer]

    def fitting(self, learner: str, names: list[str]) -> list[str]:
        """Those of the orderers that the learner has enough for. A reference line runs under Random alone."""
        if learner in self.lines:
            return [name for name in names if name == RANDOM]
        return [name for name in names if not self.lacking(learner, name)]

    def lacking(self, learner: str, orderer: str) -> str:
        return self.orderers[orderer].orderer.unfit(self.learners[learner].learner.offers)

    def check(self) -> None:
        """Start each once, so that a fault shows before any job."""
        if self.lines and (self.config["protocol"] == "retention" or self.lines == list(self.learners)):
            raise TaskOrderError(only_a_line(self.lines[0]))
        for orderer, *_ in self.orderers.values():
            orderer.check()
            orderer.start()
            if orderer.traits.needs_target and not self.config["targeted"]:
                raise TaskOrderError(f"Orderer '{orderer.name}' needs a target. Set 'targeted: true' in the config.")
        for learner, *_ in self.learners.values():
            faults = []
            for loss in LOSSES:  # it may well refuse one of them in __init__
                try:
                    learner.require(Problem(loss, protocol=self.config["protocol"]))
                except TaskOrderError as error:
                    faults.append(error)
            if len(faults) == len(LOSSES):
                raise faults[0]
