#!/usr/bin/env bash
# Install the package in a new environment outside the checkout, and run the README and both protocols there.
# With no argument it builds the wheel. An argument is installed instead, such as git+file://$PWD.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

[ $# -gt 0 ] || { "$root/.venv/bin/python" -m build --outdir dist "$root" >build.log && set -- dist/*.whl; }
"$root/.venv/bin/python" -m venv env
env/bin/pip install --quiet --no-compile --constraint "$root/envs/requirements.txt" "$1"
PATH="$work/env/bin:$PATH"
data=("$root/examples/shops.csv" --task shop --target sales --k 2 --ridge 1)

taskorder --version
mkdir readme
cp -r "$root/examples" readme
"$root/.venv/bin/python" "$root/tests/docs/examples.py" "$root/README.md" readme
taskorder order "${data[@]}" >order.csv
[ "$(wc -l <order.csv)" -eq 25 ]
echo '{datasets: [synthetic], orderers: [lookahead], splits: 2, repeats: 2, hyperparameters: fixed}' >config.yaml
taskorder run --quiet all
grep -q 'lookahead' results/quick/report.html
taskorder order split_digits --protocol retention --learner linear --orderer max_path >retained.csv
[ "$(wc -l <retained.csv)" -eq 6 ]
echo '{preset: retention, datasets: [split_digits], learners: [linear], orderers: [max_path], splits: 2,
  hyperparameters: fixed, landscape: 20}' >config.yaml
taskorder run --quiet all
grep -q 'max_path' results/retention/report.html
python -c 'print("text,topic,label", *(f"please say {n % 2} once more {n},t{n % 3},{n % 2}" for n in range(90)), sep="\n")' >texts.csv
texts=(texts.csv --task topic --target label --budget 3)
taskorder order "${texts[@]}" 2>refused.txt && exit 1
grep -q 'taskorder\[pretrained\]' refused.txt
[ "$(taskorder order "${texts[@]}" --encoder words | wc -l)" -eq 4 ]
echo "The installed package works."
