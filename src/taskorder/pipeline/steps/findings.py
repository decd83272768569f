"""Make the tables of docs/findings/ from the result folders whose provenance files are given. The output is a key."""

from pathlib import Path

from taskorder.files import write_text
from taskorder.store.ownership import publishing
from taskorder.studies.findings import write_findings


def main(output: Path, key: str, inputs: list[Path]) -> None:
    folder = output.parent.parent
    with publishing(folder) as draft:
        write_findings([path.parent for path in inputs], draft)
    write_text(output, key)
