"""What trainings leave in a result folder: scores and logs for good, and checkpoints while they are needed."""

import json
import math
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from taskorder.core.files import write_text
from taskorder.pipeline.trainer.checkpoints import Checkpoints


@dataclass(frozen=True)
class Trainings:
    """A state is named by a hash of the trainer, the seed and the tasks learned, so no task's name is in a path."""

    root: Path

    @property
    def checkpoints(self) -> Checkpoints:
        return Checkpoints(self.root)

    def log(self, state: str, command: str) -> Path:
        return self.root / "logs" / f"{state}.{command}.log"

    def rows(self, key: str, format_: str) -> Path:
        return self.root / "rows" / f"{key}.{format_}"

    def scoring(self, key: str) -> dict[str, Any]:
        """Return all that was saved with some scores, or an empty mapping if there are none."""
        with suppress(FileNotFoundError, ValueError):
            return json.loads((self.root / f"scores/{key}.json").read_bytes())
        return {}

    def scores(self, key: str) -> list[float] | None:
        """Return the scores as the command printed them, for the tasks in the order learned."""
        return self.scoring(key).get("scores")

    def has_diverged(self, key: str) -> bool:
        """Return whether these scores are stored, and one of them is not finite."""
        return not all(map(math.isfinite, self.scores(key) or ()))

    def save_scores(self, key: str, scores: list[float], **about: object) -> None:
        write_text(self.root / f"scores/{key}.json", json.dumps(about | {"scores": scores}) + "\n")
