"""Write a pretrained encoder's frozen features for 200 training rows of each task of a deal.

OUT/FAMILY_DEAL.npz holds `X`, by task, row and feature, and `y`, by task and row. The labels are numbered from 0
without gaps, and tasks that share a head share their labels. The tasks have the order in which a recording first
names them. The deal has all five tasks on a CPU too.

python -m benchmarks.trees.recording.features PACK OUT FAMILY:DEAL...
"""

import numpy as np
import torch

from benchmarks.trees.recording.device import FULL_TASK_COUNT, to_device
from benchmarks.trees.recording.encoder import Encoder
from benchmarks.trees.recording.families import ENCODER_FAMILIES, command_parser

ROWS_PER_TASK = 200


@torch.no_grad()
def frozen_features(model: Encoder, deal: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the features and the labels of the first training rows of each task."""
    tasks = model.deal(np.random.default_rng(deal), FULL_TASK_COUNT)
    pretrained = [parameter[None] for parameter in model.start(seed=0)]  # a stack of one checkpoint
    features = []
    targets = []
    for task in tasks:
        rows = to_device(task.train[:ROWS_PER_TASK])
        features.append(model.features(pretrained, rows[None])[0])
        targets.append(model.targets[rows])
    _, labels = torch.stack(targets).unique(return_inverse=True)
    return torch.stack(features).half().cpu().numpy(), labels.short().cpu().numpy()


def main() -> None:
    arguments = command_parser(__doc__, ENCODER_FAMILIES, deal=int).parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    for family, deal in arguments.requests:
        features, labels = frozen_features(ENCODER_FAMILIES[family](arguments.pack), deal)
        path = arguments.out / f"{family}_{deal}.npz"
        np.savez_compressed(path, X=features, y=labels)
        print(path, flush=True)


if __name__ == "__main__":
    main()
