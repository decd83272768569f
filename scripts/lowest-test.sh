#!/usr/bin/env bash
# Run the tests in an environment of its own, with every dependency at the lower bound that pyproject.toml states.
# TORCH=VERSION takes another PyTorch, for a machine that has no CPU build of the lowest. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
venv=${LOWEST_VENV:-.venv/lowest}
"${PYTHON:-python3}" -m venv "$venv"
grep -oE '"[A-Za-z][][A-Za-z0-9_-]*>=[0-9.]+' pyproject.toml | grep -v hatchling |
  sed -E 's/^"//; s/\[.*\]//; s/>=/==/' >"$venv/bounds.txt"
if [ -n "${TORCH:-}" ]; then
  sed -i "s/^torch==.*/torch==$TORCH/" "$venv/bounds.txt"
fi
"$venv/bin/pip" install --quiet --constraint "$venv/bounds.txt" torch
"$venv/bin/pip" install --quiet --constraint "$venv/bounds.txt" --editable '.[dev,pretrained]' # the extra cluster needs a later NumPy
PATH="$(cd "$venv" && pwd)/bin:$PATH" pytest -n 2 --dist worksteal -m "not slow" "$@"
