"""The README and the guides, run in a copy of a clone. scripts/slurm-test.sh runs the guide on clusters."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from taskorder.data.encoders.models import TEXTS
from tests.data.test_pretrained import real
from tests.docs.examples import run
from tests.support import ROOT, raw_file

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs/guides").glob("*.md"))]
PAGES.remove(ROOT / "docs/guides/run-on-a-cluster.md")
PAPER = ["land_mine", "london_schools", "computer_survey"]
DATA = {
    "README": ["london_schools"],
    "reproduce-the-paper": PAPER,
    "add-an-orderer": PAPER,
    "order-texts-or-images": ["banking77", "clinc150"],
}


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_page_prints_what_it_shows(page, tmp_path, monkeypatch):
    for dataset in DATA.get(page.stem, []):
        raw_file(dataset)
    if page.stem == "test-my-learner":
        pytest.importorskip("torch")
    if page.stem == "order-texts-or-images":
        real(TEXTS)
    clone = tmp_path / "clone"
    for name in ("examples", "profiles", "workflow", "envs"):
        shutil.copytree(ROOT / name, clone / name)
    for name in ("Snakefile", "config.yaml", "published", "src"):
        (clone / name).symlink_to(ROOT / name)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    run(page, clone, tmp_path)


def run_text(text, folder):
    (folder / "page.md").write_text(text)
    run(folder / "page.md", folder, folder)


def test_blocks_share_one_shell_and_obey_their_comments(tmp_path):
    page = """
```yaml
# a.yaml
it's: $HOME
```
```sh
mkdir inner
cd inner
```
<!-- test: skip, because it fails -->
```sh
false
```
<!-- test: append >b.yaml -->
```sh
cat ../a.yaml
```
"""
    run_text(page, tmp_path)
    assert (tmp_path / "inner/b.yaml").read_text() == "# a.yaml\nit's: $HOME\n"


@pytest.mark.parametrize(
    ("command", "shown", "is_right"),
    [
        ("echo gain 50.1 in a/b", "gain  50.4 in ...", True),
        ("echo gain 50.1", "gain 53.0", False),
        ("echo gain 50.1", "gain -50.1", False),
        ("echo gain 50.1", "loss 50.1", False),
        ("echo a; echo b; echo c", "a\n...\nc", True),
        ("echo a; echo b", "b\na", False),
        ("false\necho a", "a", False),
    ],
)
def test_a_page_fails_if_it_shows_other_output(tmp_path, command, shown, is_right):
    page = f"```sh\n{command}\n```\n```text\n{shown}\n```\n"
    if is_right:
        run_text(page, tmp_path)
        return
    with pytest.raises(AssertionError, match=r"page\.md:1"):
        run_text(page, tmp_path)
