"""A built-in learner in the hands of a user: its engine, behind scikit-learn's conventions."""

import functools
import secrets
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from numbers import Integral
from types import MappingProxyType
from typing import Any, Self, cast

import numpy as np
from numpy.typing import ArrayLike
from sklearn import exceptions
from sklearn.base import BaseEstimator
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import ClassifierTags, RegressorTags

from taskorder.core.arrays import Floats
from taskorder.core.errors import TaskOrderError, unknown
from taskorder.core.limits import check_size
from taskorder.core.problem import Problem
from taskorder.core.seeds import Key
from taskorder.core.tasks import Loss, Task, TaskSet, check_column_order, check_task, column_labels
from taskorder.learners.base.engine import Engine
from taskorder.learners.base.finetuning import FineTuningEngine, HeadedEngine
from taskorder.learners.base.labels import Labels, probabilities
from taskorder.learners.base.learner import Learner
from taskorder.learners.base.task_names import (
    INDEX,
    NOT_GIVEN,
    in_index,
    one_task,
    require_no_index_dropped,
    rows_by_task,
    unknown_task,
)
from taskorder.learners.base.view import LearnerView

_LEARNED = ("_engine", "_key", "_settings", "_numbers", "_columns", "_labels", "_without_rows")


class NotFittedError(TaskOrderError, exceptions.NotFittedError):
    """Either name catches it."""


class NoProbabilities(TaskOrderError, AttributeError):
    """Either name catches it."""


class _ForClasses:
    """A method that a regression does not have."""

    def __init__(self, method: Callable[..., Floats]) -> None:
        self.method = method

    def __get__(self, model: "Estimator | None", owner: type) -> Callable[..., Floats]:
        if model is not None and model.loss != "logistic":
            raise NoProbabilities("predict_proba needs loss='logistic'. Use predict for a regression.")
        return self.method.__get__(model, owner)


class Estimator(BaseEstimator):
    """A subclass names its `_kind`, and takes that learner's hyperparameters, `loss` and `random_state`.

    `task` is any name for the task that the rows belong to. `fit`, `predict`, `predict_proba` and `score`
    also take a list or an array with a name for each row, or a DataFrame whose index is named "task". That is
    the way for scikit-learn's scorers and `cross_val_predict`, which hand `predict` nothing but the rows.
    """

    __metadata_request__fit = __metadata_request__partial_fit = __metadata_request__score = MappingProxyType(
        {"task": True}
    )
    __metadata_request__predict = __metadata_request__predict_proba = MappingProxyType({"task": True})

    _kind: type[Learner]
    _options: tuple[str, ...] = ()
    """Its other arguments: those of the learner's `options` that it takes, `heads` and `classes`."""
    _engine: Engine
    _without_rows: tuple[Hashable, ...] = ()
    """The tasks that were transferred with no rows."""
    loss: Loss
    random_state: int | None

    def fit(self, X: ArrayLike, y: ArrayLike, task: Any = None) -> Self:
        """Forget all, and learn the tasks in the order in which they first appear."""
        task = in_index(X, None) if task is None else task
        if task is None:
            require_no_index_dropped()
        with self._undone_on_failure():
            self.__dict__ = {key: value for key, value in vars(self).items() if key not in _LEARNED and key[-1] != "_"}
            if self.loss == "logistic" and not self._many:  # the first task may hold one class alone
                self._labels = self._labels_with(y, None)
            for name, rows in rows_by_task(task, X, y):
                self.partial_fit(_take(X, rows), _take(y, rows), task=name)
        return self

    def partial_fit(self, X: ArrayLike, y: ArrayLike, task: Hashable = None, classes: ArrayLike | None = None) -> Self:
        """Learn a task. If it has rows already, these are added, and it is learned again on all.

        In the first call, `classes` may list all the labels that will come.
        """
        task = one_task(X, task)
        with self._undone_on_failure():
            if classes is not None and self.loss == "logistic" and not hasattr(self, "_labels"):
                self._labels = _declared(classes) if self._many else Labels().with_two(classes)
            if isinstance(getattr(self, "_engine", None), HeadedEngine):  # cheap to copy, and it may diverge
                self._engine = self._engine.copy()
            number = self._receive(X, y, task)
            self._engine.learn(number)
        return self

    def transfer(self, X: ArrayLike, y: ArrayLike, task: Hashable = None) -> Self:
        """Take in a task's rows, so that it can be predicted, and leave what the tasks share as it is."""
        task = one_task(X, task)
        if np.shape(X)[:1] == np.shape(y) == (0,) and self._serves_any():
            self._without_rows = (*self._without_rows, task)
        else:
            self._receive(X, y, task)
        return self

    def predict(self, X: ArrayLike, task: Any = NOT_GIVEN) -> Any:
        """Values or labels, from the task's rows and all that has been learned so far."""
        answers = self._answers(X, task)
        return answers if self.loss == "squared" else self.classes_[answers.argmax(axis=1)]

    @_ForClasses
    def predict_proba(self, X: ArrayLike, task: Any = NOT_GIVEN) -> Floats:
        """A column for each of `classes_`."""
        return probabilities(self._answers(X, task))

    def score(self, X: ArrayLike, y: ArrayLike, task: Any = NOT_GIVEN, sample_weight: ArrayLike | None = None) -> float:
        """R^2 for a regression, and accuracy for classes."""
        measure = r2_score if self.loss == "squared" else accuracy_score
        return float(measure(y, self.predict(X, task=task), sample_weight=sample_weight))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_engine")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        if self.loss == "logistic":
            tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags(multi_class=self._many)
        else:
            tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
        return tags

    def _fitted(self) -> Engine:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} has learned nothing yet. Call partial_fit first.")
        return self._engine

    def _serves_any(self) -> bool:
        """Whether a task of which nothing is known can be predicted."""
        if not self.__sklearn_is_fitted__():
            return False
        return self._margins(None, Task("", np.zeros((1, self._engine.problem.features)), [0])) is not None

    @contextmanager
    def _undone_on_failure(self) -> Iterator[None]:
        was = dict(vars(self))
        try:
            yield
        except TaskOrderError:
            self.__dict__ = was
            raise

    def _answers(self, X: ArrayLike, task: Any) -> Floats:
        """For each row its value, or the log odds of each of `classes_`."""
        self._fitted()
        if task is NOT_GIVEN and (task := in_index(X, task)) is NOT_GIVEN:
            task = self._only_task()
        label = task if isinstance(task, Hashable) else "X"
        self._check_columns(X, label)
        given = Task(str(label), X, np.zeros(np.asarray(X).shape[:1]))
        check_task(given, self.n_features_in_, "squared")
        given = self._scaled(given)
        answers = np.empty(len(given) if self.loss == "squared" else (len(given), len(self.classes_)))
        for written, rows in rows_by_task(task, given.X):
            name = self._known(written)
            own = self._margins(self._numbers.get(name), Task(str(name), given.X[rows], given.y[rows]))
            if own is None:
                raise unknown("task", name, self._numbers)
            answers[rows] = own if self.loss == "squared" else self._labels.log_odds(own, name)
        return answers

    def _only_task(self) -> Hashable:
        """Of rows that come with no task, where there can be no doubt."""
        if len(self._numbers) == 1:
            return next(iter(self._numbers))
        if self._depends_on_task:
            raise TaskOrderError(
                "Say which task the rows are of: task=NAME, a name for each row, or task=None for a new task. For a "
                f"scorer or cross_val_predict, give X as a DataFrame with the names in an index '{INDEX}'."
            )
        return None

    @property
    def _depends_on_task(self) -> bool:
        """Whether the same row can have other answers in other tasks."""
        labels = getattr(self, "_labels", Labels())
        return self._engine.needs_task or labels.width < len(labels.outputs)

    def _known(self, task: Hashable) -> Hashable:
        """Return the name under which a task is predicted. One that is not known would be served as a new task."""
        if task is None or task in self._numbers or task in self._without_rows or not self._depends_on_task:
            return task
        raise unknown_task(task, self._numbers)

    def _name(self, task: Hashable) -> Hashable:
        """Under which a task's rows are taken in."""
        return task

    def _margins(self, task: int | None, rows: Task) -> Floats | None:
        return self._engine.predict(task, rows)

    def _scaled(self, rows: Task) -> Task:
        """The rows as the engine takes them."""
        return rows

    def _receive(self, X: ArrayLike, y: ArrayLike, task: Hashable) -> int:
        """Join the rows to those that the task has. Bad input changes nothing."""
        if not isinstance(task, Hashable):
            raise TaskOrderError("Give one task's rows and its name. To give a name for each row, use fit.")
        self._check_columns(X, task := self._name(task))
        labels = self._labels_with(y, task) if self.loss == "logistic" else None
        rows = Task(str(task), X, labels.numbers(y) if labels else y)
        engine, key = self._started(1, Problem(self.loss, rows.X.shape[1], heads=self._heads))
        check_task(rows, features := getattr(self, "n_features_in_", engine.problem.features), self.loss)
        rows = self._scaled(rows)
        numbers: dict[Hashable, int] = dict(getattr(self, "_numbers", {}))
        if isinstance(engine, FineTuningEngine) and task not in numbers and rows.name in map(str, numbers):
            raise TaskOrderError(f"Two tasks are written as '{task}'. Give each a name of its own.")
        old = engine.tasks[numbers[task]] if task in numbers else rows[:0]
        if task in numbers and not len(old) and not isinstance(engine, FineTuningEngine):
            raise TaskOrderError(
                f"The model was saved without the rows of task '{task}', so none can be added. "
                "Give all its rows under a new name."
            )
        batch = engine.batch([Task(rows.name, np.concatenate([old.X, rows.X]), np.concatenate([old.y, rows.y]))])

        if labels and labels.width > engine.problem.classes:
            cast(HeadedEngine, engine).widen(labels.width)
        engine.receive(np.array([numbers.setdefault(task, len(numbers))]), batch)
        self._engine = engine
        self._key: Key = key
        self._numbers: dict[Hashable, int] = numbers
        self._settings: dict[str, Any] = self._present_settings()
        self._columns: tuple[Hashable, ...] = getattr(self, "_columns", ()) or column_labels(X)
        self.n_features_in_: int = features
        if self._columns and all(isinstance(column, str) for column in self._columns):
            self.feature_names_in_ = np.array(self._columns, dtype=object)
        if labels:
            self._labels, self.classes_ = labels, labels.classes
        return numbers[task]

    def _started(self, tasks: int, problem: Problem, key: Key | None = None) -> tuple[Engine, Key]:
        """The engine in use, or else a new one, and the name of its random draws. It checks the settings."""
        if not isinstance(self.random_state, Integral | None):
            raise TaskOrderError("random_state must be a whole number, or None.")
        learner, params = self._kind(type(self).__name__, {}), self._params()
        check_size(tasks, problem.features)
        learner.check(params, tasks, problem.features)
        if not self.__sklearn_is_fitted__():
            key = key or (secrets.randbits(64) if self.random_state is None else self.random_state, "basis")
            return learner.engine(params, problem, key), key
        if self._present_settings() != self._settings:
            raise TaskOrderError("The settings changed after learning began. Start again with fit, or a new model.")
        return self._engine, self._key

    def _check_new(self, tasks: TaskSet, problem: Problem) -> None:
        """Refuse tasks that cannot be learned next."""
        if held := set(map(str, getattr(self, "_numbers", ()))).intersection(tasks.names):
            raise TaskOrderError(
                f"The model already holds task '{min(held)}'. Order only new tasks, or give a new one."
            )
        engine = self._started(len(tasks), problem)[0]
        check_task(tasks[0], engine.problem.features, "squared")
        if isinstance(engine, HeadedEngine) and engine.problem.heads != problem.heads:
            raise TaskOrderError(f"The model has learned with heads='{self._heads}'. Order with the same heads.")
        outputs = getattr(self, "_labels", Labels()).outputs.items()
        if problem.many and problem.heads == "class" and any(label != output for label, output in outputs):
            raise TaskOrderError("The model did not meet its classes as 0, 1, 2 and so on. Make it with classes=N.")
        check_column_order(tasks[0].name, tasks[0]._columns or tasks.features, getattr(self, "_columns", ()))

    def _released(self, problem: Problem, key: Key) -> Engine:
        """The engine, for the loop to go on with. A task that was only transferred plays no part."""
        engine = self._started(1, problem, key)[0]
        if problem.classes > engine.problem.classes:
            cast(HeadedEngine, engine).widen(problem.classes)
        engine.tasks = {task: engine.tasks[task] for task in engine.learned}
        engine.problem = replace(engine.problem, first=problem.first)
        engine.restart = functools.partial(self._kind(type(self).__name__, {}).engine, self._params(), problem)
        return engine

    def _view(self, names: Mapping[int, str]) -> LearnerView:
        """The view under the loop's numbers of these tasks."""
        return self._engine.view({number: self._numbers[name] for number, name in names.items()})

    def _params(self) -> dict[str, Any]:
        names = (*self._kind.defaults, *self._options)
        return {name: getattr(self, name) for name in names if name not in ("heads", "classes")}

    @property
    def _heads(self) -> str:
        return self.heads if "heads" in self._options else "shared"

    def _present_settings(self) -> dict[str, Any]:
        return self._params() | {"loss": self.loss, "heads": self._heads}

    def _check_columns(self, X: ArrayLike, task: Hashable) -> None:
        columns = column_labels(X)
        check_column_order(task, columns, getattr(self, "_columns", ()))
        names = list(getattr(self, "feature_names_in_", ()))
        strangers = [column for column in columns if isinstance(column, str) and column not in names]
        if names and strangers:
            raise TaskOrderError(
                f"Task '{task}' has the column '{strangers[0]}', which the model has not learned. Name the columns as "
                "before, or give an array with them in the same order."
            )

    @property
    def _many(self) -> bool:
        return self._kind.takes_many_classes

    def _labels_with(self, y: ArrayLike, task: Hashable) -> Labels:
        if not self._many:
            return getattr(self, "_labels", Labels()).with_two(y)
        earlier = getattr(self, "_labels", None)
        if earlier is None:
            earlier = Labels() if self.classes is None else _declared(self.classes)
        return earlier.with_many(y, task, shared=self._heads != "class")


def _declared(classes: ArrayLike) -> Labels:
    """Each has an output of its own."""
    return Labels(Labels().with_many(classes, None, False).outputs)


def _take(array: Any, rows: Any) -> Any:
    """A DataFrame keeps its columns."""
    return array.iloc[rows] if hasattr(array, "iloc") else np.asarray(array)[rows]
