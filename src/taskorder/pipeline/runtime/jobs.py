"""What every job shares. A job loads its own step alone, so a simulation loads no plotting library."""

import importlib
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from taskorder.core.errors import PREFIX, TaskOrderError
from taskorder.core.files import Damaged


def main(step: str, output: str, job: str, *inputs: str) -> None:
    try:
        importlib.import_module(f"taskorder.pipeline.steps.{step}").main(
            Path(output), json.loads(job), list(map(Path, inputs))
        )
    except Damaged as error:  # only the workflow's own files get here, and it can make them again
        for path in error.paths:
            path.unlink(missing_ok=True)
        sys.exit(f"{PREFIX}{error} It has been removed. Run the same command again to remake it.")
    except (TaskOrderError, OSError) as error:
        sys.exit(f"{PREFIX}{error}")
    except MemoryError:
        sys.exit(f"{PREFIX}Out of memory while making {output}. Give the jobs more memory, or choose fewer features.")


@contextmanager
def on_dataset(name: str) -> Iterator[None]:
    try:
        yield
    except Damaged:
        raise
    except TaskOrderError as error:
        raise TaskOrderError(f"Data set '{name}': {error}") from error
