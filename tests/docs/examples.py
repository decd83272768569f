"""Run the code blocks of a Markdown page as a reader would, and compare what they print with what the page shows.

    python tests/docs/examples.py PAGE FOLDER

The blocks run one after another in one shell, in FOLDER, with whatever `taskorder` is on the PATH.

- An `sh` block is typed into that shell, and a `python` block is run as a script of its own.
- A block whose first line is a comment such as `# mine.py` is saved under that name instead.
- A `text` block shows lines that the last block printed, in their order. `...` stands for anything.

A comment above a block changes how it is run:

    <!-- test: skip, because it downloads a model -->
    <!-- test: append --dry-run -->
"""

import math
import re
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from markdown_it import MarkdownIt

NUMBER = re.compile(r"(\d+(?:\.\d+)?)")
TOLERANCE = 0.02
"""Processors round differently, which can move a test row to another class."""


@dataclass
class Example:
    line: int
    shell: str
    """Empty if the block is skipped."""
    shown: list[str] = field(default_factory=list)


def examples_of(page):
    examples = []
    directive = ""
    for token in MarkdownIt().parse(page.read_text(encoding="utf-8")):
        if token.type == "html_block" and token.content.startswith("<!-- test:"):
            directive = token.content.removeprefix("<!-- test:").strip().removesuffix("-->").strip()
        elif token.type == "fence" and token.info == "text":
            examples[-1].shown += token.content.splitlines()
        elif token.type == "fence":
            examples.append(Example(token.map[0] + 1, _as_shell(token.info, token.content, directive)))
            directive = ""
    return examples


def _as_shell(language, code, directive):
    if directive.startswith("skip, because "):
        return ""
    if directive.startswith("append "):
        return f"{code.rstrip()} {directive.removeprefix('append ')}"
    assert not directive, f"Unknown directive: {directive}"
    file = re.match(r"# ([\w/]+\.\w+)\n", code)
    if file:
        return f"printf %s {shlex.quote(code)} >{file[1]}"
    if language == "python":
        return f"python -c {shlex.quote(code)}"
    return code if language == "sh" else ""


def is_alike(shown, printed):
    """Return whether a printed line has the words of a shown one, and nearly its numbers."""
    parts = NUMBER.split(" ".join(shown.split()))
    words = [re.escape(part).replace(re.escape("..."), ".*") for part in parts[::2]]
    match = re.fullmatch(NUMBER.pattern.join(words), " ".join(printed.split()))
    if not match:
        return False
    pairs = zip(parts[1::2], match.groups(), strict=True)
    return all(math.isclose(float(ours), float(theirs), rel_tol=TOLERANCE) for ours, theirs in pairs)


def first_missing(shown, printed):
    """Return the first shown line that was not printed after the ones before it, or None."""
    unread = iter(printed)
    for line in shown:
        if line.strip() not in ("", "...") and not any(is_alike(line, each) for each in unread):
            return line
    return None


def run(page, folder, outputs):
    """Run a page in `folder`, and fail if a block does, or prints something else. `outputs` gets what they print."""
    examples = [example for example in examples_of(page) if example.shell]
    assert examples, f"{page} has nothing to run."
    logs = [outputs / f"{example.line}.txt" for example in examples]
    script = [
        f"{{ {example.shell}\n}} >{shlex.quote(str(log))} 2>&1" for example, log in zip(examples, logs, strict=True)
    ]
    shell = subprocess.run(["bash", "-ec", "\n".join(script)], cwd=folder, stdin=subprocess.DEVNULL)
    reached = [(example, log.read_text()) for example, log in zip(examples, logs, strict=True) if log.exists()]
    last, printed = reached[-1]
    assert shell.returncode == 0, f"{page}:{last.line} failed:\n{printed}"
    for example, printed in reached:
        missing = first_missing(example.shown, printed.splitlines())
        assert missing is None, f"{page}:{example.line} does not print\n{missing}\nbut\n{printed}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        run(Path(sys.argv[1]), Path(sys.argv[2]), Path(temporary))
