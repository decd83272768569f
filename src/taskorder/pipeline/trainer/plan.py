"""What a config with one trainer or several asks for. Every cluster job parses the Snakefile, and so imports this."""

import functools
import gc
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from taskorder.core.errors import TaskOrderError
from taskorder.core.fingerprint import digest
from taskorder.core.names import slug
from taskorder.core.path_names import distinct_names
from taskorder.orderers.registry import for_a_study
from taskorder.pipeline.plan.config import Config
from taskorder.pipeline.plan.costs import Needs
from taskorder.pipeline.plan.plan import Plan
from taskorder.pipeline.trainer.folder import Trainings
from taskorder.pipeline.trainer.machine import gpu_slots, visible_gpus
from taskorder.pipeline.trainer.user_trainer import Setting, UserTrainer


def plan_of(config: Config, missing: Iterable[str] = ()) -> Plan:
    """Return the plan of a config, with or without a trainer."""
    return TrainerPlan(config, missing) if config["trainer"] else Plan(config, missing)


class TrainerPlan(Plan):
    """A plan whose trainings are known only round by round. Making one reads no data, but `check` does."""

    @functools.cached_property
    def _paths(self) -> list[Path]:
        given = self.config["trainer"]
        return [Path(path).expanduser() for path in ([given] if isinstance(given, str) else given)]

    @functools.cached_property
    def setting(self) -> Setting:
        orderers = {name: self.plugins.orderers[name].orderer for name in for_a_study(self.config["orderers"])}
        dataset = self.datasets[0] if self.datasets else None
        return Setting(self.config, dataset, orderers, has_several_trainers=len(self._paths) > 1)

    @functools.cached_property
    def trainers(self) -> list[UserTrainer]:
        """Of several, each has a folder of its own, since two may differ only in a file that is watched."""
        root = self.output.absolute() / "trainings"
        if not self.setting.has_several_trainers:
            return [UserTrainer(self.setting, self._paths[0], self._paths[0].name, Trainings(root))]
        named = zip(self._paths, distinct_names(self._paths, "trainer"), strict=True)
        return [UserTrainer(self.setting, path, name, Trainings(root / "of" / slug(name))) for path, name in named]

    @property
    def _with_stand_ins(self) -> list[UserTrainer]:
        return [each for trainer in self.trainers for each in (trainer, *trainer.stand_ins.values())]

    def check(self) -> None:
        self.plugins.check()
        self.check_data()
        if not self.datasets and not all(trainer.spec.tasks for trainer in self.trainers):
            raise TaskOrderError("There are no tasks. List 'tasks' in the trainer, or give a FILE with tasks.")
        for trainer in self._with_stand_ins:
            trainer.check()
        self._require_one_goal()
        _ = self.job_resources  # which refuses those that are at odds
        self.require_answered()
        if self._needs_no_download:
            for trainer in self.trainers:
                trainer.spec.check_names(trainer.task_names)
                trainer.study()  # which refuses a budget, an orderer or a strategy that does not fit

    def _require_one_goal(self) -> None:
        first, *others = self.trainers
        for other in others:
            if (set(other.spec.tasks), other.spec.goal) != (set(first.spec.tasks), first.spec.goal):
                raise TaskOrderError(
                    f"{first.name} and {other.name} differ in their tasks or their goal, so they cannot be compared. "
                    "Give both the same 'tasks' and 'lower_is_better'."
                )

    def require_answered(self) -> None:
        """Stop if stored scores may be out of date."""
        for trainer in self._with_stand_ins:
            trainer.dependencies.require_answered()

    def begin(self) -> None:
        """Prepare the folder for jobs, once the run holds its lock."""
        for trainer in self._with_stand_ins:
            trainer.trainings.root.mkdir(parents=True, exist_ok=True)
            for path in trainer.dependencies.known:
                trainer.trainings.checkpoints.hand_over(path)
            for revision in trainer.dependencies.revisions.values():
                revision.save()
            trainer.trainings.checkpoints.delete_unfinished()

    def is_current(self, step: str) -> bool:
        """Return whether a step can be skipped. An answer to changed files is stored only once a run begins."""
        is_answer_saved = self.config["changes"] is None or all(each.dependencies.is_saved for each in self.trainers)
        return super().is_current(step) and is_answer_saved

    def key(self, step: str) -> str:
        first = self.trainers[0]
        names = first.task_names if self._needs_no_download else first.spec.tasks
        trainers = [trainer.key(names) for trainer in self._with_stand_ins]
        datasets = [dataset.key for dataset in self.datasets]
        orderers = [member.hash for member in self.plugins.orderers.values()]
        return digest(super().key(step), trainers, names, self.config.get("first"), datasets, orderers)

    @property
    def _needs_no_download(self) -> bool:
        return not any(dataset.files for dataset in self.datasets)

    @functools.cached_property
    def gathering(self) -> Needs:
        return Needs(megabytes=max([1_000, *(dataset.megabytes for dataset in self.datasets)]), minutes=15)

    @property
    def threads(self) -> int | None:
        """The most that a trainer asks for, if one does."""
        return max((trainer.spec.resources.get("threads", 0) for trainer in self.trainers), default=0) or None

    @property
    def job_resources(self) -> dict[str, Any]:
        """Those of every job, which are the same for all trainers, or else the largest number that one asks for."""
        resources: dict[str, Any] = {}
        for trainer in self.trainers:
            for name, amount in trainer.spec.job_resources.items():
                earlier = resources.setdefault(name, amount)
                if isinstance(earlier, int) and isinstance(amount, int):
                    resources[name] = max(earlier, amount)
                elif earlier != amount:
                    raise TaskOrderError(f"The trainers differ in the resource '{name}'. Give all the same.")
        return resources

    @functools.cached_property
    def gpu_slots(self) -> list[str]:
        """The GPUs of each job that can run at once on this machine. It is empty if none are wanted or visible."""
        wanted = self.job_resources.get("gpu")
        return gpu_slots(visible_gpus(), wanted) if wanted and isinstance(wanted, int) else []

    def forget_rows(self) -> None:
        """Free the FILE's rows, which may take gigabytes, before another process reads them again."""
        if vars(self.setting).pop("rows", None) is None:
            return
        for trainer in self._with_stand_ins:
            vars(trainer).pop("naming", None)
        gc.collect()  # a study refers to itself, and to the rows

    @property
    def notes(self) -> list[str]:
        """What was inferred from the FILE."""
        from taskorder.report.details import sorted_groups

        rows = self.setting.rows
        if not rows:
            return []
        notes = []
        shipped = self.datasets[0].shipped
        if not shipped or shipped.holds:
            notes.append("Your commands get each row unchanged. What follows affects only the split and the search.")
            notes += rows.notes
        space = self.trainers[0].space
        if rows.dealt and not space.groups:
            notes.append(sorted_groups(space.names))
        return notes
