"""Try to fetch a raw file or a model. The output says why that failed, if it did, so that the other data sets go on."""

import json
import os
from pathlib import Path

from taskorder.core.errors import TaskOrderError
from taskorder.core.files import write_text
from taskorder.data.encoders import models
from taskorder.data.named import download


def main(output: Path, job: dict[str, str], inputs: list[Path]) -> None:
    urls, failure = json.loads(os.environ[download.ADDRESSES])[output.name], ""
    try:
        if job["sha256"]:
            download.fetch(urls, job["sha256"], download.RAW / output.name)
        else:
            models.fetch(urls[0])
    except TaskOrderError as error:
        failure = str(error)
    write_text(output, failure)
