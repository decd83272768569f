"""Sizes past which input is refused at once, before memory is taken. Each learner has limits of its own too."""

from taskorder.core.errors import TaskOrderError

TASKS = 100_000
RETAINED_TASKS = 1_000  # every run keeps a matrix of tasks by tasks
CATEGORIES = 500  # in one text column
FEATURES = 2_048  # as many as a ResNet-50 gives
NARROW = 100  # features, up to which the kernels are faster than solving in the space of the rows
CLASSES = 1_000
BASIS = 5_000  # (features + 1) * k, the side of the matrix that is factorised to solve for a whole basis
VALUES = 250_000_000  # numbers in one array, which then takes 2 GB
PIXELS, SIDES, IMAGE_BYTES = 64_000_000, 200, 250_000_000  # of one image. SIDES is its long side over its short one
UNPACKED = 10_000_000_000  # bytes of the images in a zip


def check_size(
    tasks: int, features: int, rows: int = 0, components: int | None = None, retention: bool = False
) -> None:
    """Features that are projected on `components` count only toward the size of the rows."""
    check_limit("tasks", tasks, TASKS, "Check the task column, or merge tasks")
    if retention:
        check_limit("tasks, under retention", tasks, RETAINED_TASKS, "Choose fewer tasks")
    if components is None:
        check_limit("features", features, FEATURES, "Choose fewer features, or set components to reduce them")
    check_limit("rows x features", rows * features, VALUES, "Choose fewer features, or sample the rows")


def check_matrices(tasks: int, features: int) -> None:
    """For a learner that keeps a matrix for each task."""
    check_limit("tasks x (features + 1)^2", tasks * (features + 1) ** 2, VALUES, "Choose fewer features or tasks")


def check_limit(what: str, size: int, limit: int, fix: str) -> None:
    if size > limit:
        raise TaskOrderError(f"Too large: {what} is {size:,}, and the limit is {limit:,}. {fix}.")
