"""The shell lines that make a model again with the user's commands alone."""

import shlex
from pathlib import Path

from taskorder.experiment.budget.recipes import Recipe
from taskorder.pipeline.trainer.command import filled
from taskorder.pipeline.trainer.round_file import Step
from taskorder.pipeline.trainer.user_trainer import UserTrainer


def lines_to_repeat(trainer: UserTrainer, recipe: Recipe) -> list[str]:
    """Return the lines for the first seed. The files of rows that they name are written, if they are not there."""
    naming = trainer.naming
    strategies = trainer.strategies
    seed = trainer.config["seed"]
    results = Path(trainer.config["output"]).absolute()
    paths = strategies.all_steps(recipe)
    outs = {steps: str(results / "repeated" / f"step{number}") for number, steps in enumerate(paths, 1)}
    outs[recipe.steps] = str(results / "repeated" / "model")

    commands = [["mkdir", "-p", *outs.values()]]
    for steps in paths:
        state = naming.state(steps, seed)
        naming.write_training_rows(state)
        step = Step(
            strategy=state.recipe.strategy,
            order=naming.space.names_of(strategies.learned(steps)),
            seed=seed,
            trains=True,
            rows=str(naming.training_rows(state)),
            to_score=[],
        )
        values = step.values(trainer.spec.start, [outs[source] for source in strategies.sources(steps)], outs[steps])
        commands.append(filled(trainer.spec.commands[step.command], values | {"seed": str(seed)}))
    lines = [" ".join(_quoted(word, results) for word in command) for command in commands]
    return [f"results={shlex.quote(str(results))}", f"cd {shlex.quote(str(trainer.spec.folder))}", *lines]


def _quoted(word: str, results: Path) -> str:
    """Quote a word for a shell, with a variable for the result folder.

    >>> print(_quoted("--out=/my results/a b", Path("/my results")))
    --out="$results"/'a b'
    """
    before, folder, after = word.partition(f"{results}/")
    if not folder:
        return shlex.quote(word)
    head = shlex.quote(before) if before else ""
    tail = _quoted(after, results) if after else ""
    return f'{head}"$results"/{tail}'
