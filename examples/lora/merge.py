"""Merge LoRA adapters into one, whose change to each weight is the mean of theirs.

An adapter's change is the product of two factors, and the mean of such products is not the product of the factors'
means. So PEFT's method "cat" sets the factors side by side. That is exact, and the ranks add up.
"""

import argparse

from common import load

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("adapters", nargs="+")
parser.add_argument("--out", required=True)
args = parser.parse_args()

model, _ = load(args.adapters[0])
names = [f"part{number}" for number in range(len(args.adapters))]
for name, folder in zip(names, args.adapters, strict=True):
    model.load_adapter(folder, adapter_name=name)

model.set_adapter(names[0])
model.delete_adapter("default")  # only an adapter of that name is saved at the top of the folder
model.add_weighted_adapter(names, [1 / len(names)] * len(names), adapter_name="default", combination_type="cat")
model.save_pretrained(args.out, selected_adapters=["default"])
