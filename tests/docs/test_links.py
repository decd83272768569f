"""Links between pages, pictures, and the pages that the source names."""

import re
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from tests.support import ROOT

FOLDERS = ("docs", "benchmarks", "examples", "published")
PAGES = [*sorted(ROOT.glob("*.md")), *(page for name in FOLDERS for page in sorted((ROOT / name).rglob("*.md")))]


def tokens_of(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def links_of(page):
    """Yield the file and the anchor of each link or picture that stays within the project."""
    for token in tokens_of(page):
        for child in token.children or []:
            address = urlsplit(child.attrs.get("href") or child.attrs.get("src") or "none:")
            if not address.scheme:
                file = page.parent / unquote(address.path) if address.path else page
                yield file.resolve(), unquote(address.fragment)


def anchors_of(page):
    """Return those that GitHub makes of the headings."""
    tokens = tokens_of(page)
    headings = [tokens[place + 1].content for place, token in enumerate(tokens) if token.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_to_a_file_and_a_heading(page):
    broken = [
        f"{file}#{anchor}"
        for file, anchor in links_of(page)
        if not file.exists() or (anchor and anchor not in anchors_of(file))
    ]
    assert broken == []


def test_the_index_lists_every_page_and_some_page_shows_every_picture():
    index = ROOT / "docs/README.md"
    assert set((ROOT / "docs").rglob("*.md")) - {file for file, _ in links_of(index)} == {index}
    assert set((ROOT / "docs/figures").iterdir()) <= {file for page in PAGES for file, _ in links_of(page)}


def test_the_pages_that_the_code_names_exist():
    files = [ROOT / "config.yaml", *(ROOT / "workflow").rglob("*.yaml")]
    files += [file for name in ("src", "benchmarks", "findings") for file in (ROOT / name).rglob("*.py")]
    named = {name for file in files for name in re.findall(r"docs/[\w/-]+\.md", file.read_text(encoding="utf-8"))}
    assert named
    assert [name for name in named if not (ROOT / name).is_file()] == []
