"""Sizes past which input is refused at once, before memory is taken."""

from taskorder.errors import TaskOrderError

TASKS = 100_000
CATEGORIES = 500  # in one text column
FEATURES = 2_000
BASIS = 5_000  # (features + 1) * k, the side of the matrix that every step factorises
CURVATURE = 250_000_000  # tasks * (features + 1)^2: the single-task fits take 2 GB here
VALUES = 250_000_000  # rows * features: so does the table


def check_size(tasks: int, features: int, k: int = 1, rows: int = 0) -> None:
    d = features + 1
    for what, size, limit, fix in (
        ("tasks", tasks, TASKS, "Check the task column, or merge tasks"),
        ("features", features, FEATURES, "Choose fewer features"),
        ("(features + 1) x k", d * k, BASIS, "Lower k, or choose fewer features"),
        ("tasks x (features + 1)^2", tasks * d * d, CURVATURE, "Choose fewer features or tasks"),
        ("rows x features", rows * features, VALUES, "Choose fewer features, or sample the rows"),
    ):
        if size > limit:
            raise TaskOrderError(f"Too large: {what} is {size:,}, and the limit is {limit:,}. {fix}.")
