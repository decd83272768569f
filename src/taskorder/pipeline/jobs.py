"""What every job shares. A job loads its own step alone, so a simulation loads no plotting library."""

import importlib
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from taskorder.errors import PREFIX, TaskOrderError
from taskorder.files import Damaged
from taskorder.fingerprint import code_hash

CHANGED = "The code, the data or the config changed while the workflow ran. Run it again."


def main(step: str, output: str, job: str, *inputs: str) -> None:
    try:
        importlib.import_module(f"taskorder.pipeline.steps.{step}").main(
            Path(output), json.loads(job), list(map(Path, inputs))
        )
    except Damaged as error:  # only the workflow's own files get here, and it can make them again
        for path in error.paths:
            path.unlink(missing_ok=True)
        sys.exit(f"{PREFIX}{error} It has been removed. Run again to make it anew.")
    except (TaskOrderError, OSError) as error:
        sys.exit(f"{PREFIX}{error}")
    except MemoryError:
        sys.exit(f"{PREFIX}Out of memory while making {output}. Give jobs more, or choose fewer features.")


def step_modules(step: str) -> tuple[str, ...]:
    return "pipeline.jobs", f"pipeline.steps.{step}"


def step_hash(step: str) -> str:
    """Of all the package's code that a job of this step loads, but for its learner, its orderer and its reader."""
    return code_hash(*step_modules(step))


def require_unchanged(holds: bool) -> None:
    if not holds:
        raise TaskOrderError(CHANGED)


@contextmanager
def on_dataset(name: str) -> Iterator[None]:
    try:
        yield
    except Damaged:
        raise
    except TaskOrderError as error:
        raise TaskOrderError(f"Data set '{name}': {error}") from error
