"""Try to fetch a raw file. The output says why that failed, if it did, so that the other data sets go on."""

import json
import os
from pathlib import Path

from taskorder.core.errors import TaskOrderError
from taskorder.core.files import write_text
from taskorder.data.named import download


def main(output: Path, job: dict[str, str], inputs: list[Path]) -> None:
    urls, failure = json.loads(os.environ[download.ADDRESSES])[output.name], ""
    try:
        download.fetch(urls, job["sha256"], download.RAW / output.name)
    except TaskOrderError as error:
        failure = str(error)
    write_text(output, failure)
