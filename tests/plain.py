"""The learners and the orderers written out plainly, in NumPy and scikit-learn.

It shares no code with the package. The tests check against it, and the benchmark races it.
"""

import warnings
from types import SimpleNamespace

import numpy as np
import scipy.linalg
from scipy.optimize import root
from scipy.special import expit
from scipy.stats import multivariate_normal
from sklearn.linear_model import LogisticRegression, Ridge, lars_path_gram
from sklearn.metrics import roc_auc_score, root_mean_squared_error


def with_bias(X):
    return np.column_stack([X, np.ones(len(X))])


def fit(task, loss, ridge):
    """theta and D."""
    X, y = with_bias(task.X), task.y
    P = np.diag([1.0] * task.X.shape[1] + [0.0])
    if loss == "squared":
        model = Ridge(alpha=ridge, solver="svd").fit(task.X, y)
        return np.append(model.coef_, model.intercept_), (X.T @ X + ridge * P) / len(y)
    model = LogisticRegression(C=1 / ridge, solver="newton-cholesky", tol=1e-14, max_iter=500)
    with warnings.catch_warnings(action="ignore"):  # the tolerance is at the limit of rounding
        model.fit(task.X, y)
    p = model.predict_proba(task.X)[:, 1]
    return np.append(model.coef_, model.intercept_), (X.T @ np.diag(p * (1 - p)) @ X + ridge * P) / (2 * len(y))


def lasso(L, theta, D, mu):
    gram, target = L.T @ D @ L + 1e-10 * np.eye(L.shape[1]), L.T @ D @ theta
    unit = 1e6  # LARS stops within an absolute 1e-7 of the penalty asked for
    with warnings.catch_warnings(action="ignore"):  # about columns that are zero
        path = lars_path_gram(
            unit * target, gram, n_samples=1, alpha_min=unit * mu / 2, method="lasso", return_path=False
        )
    return path[2] / unit


def score(weights, task, loss):
    predictions = with_bias(task.X) @ weights
    if loss == "squared":
        return -root_mean_squared_error(task.y, predictions)
    return roc_auc_score(task.y, predictions)


class Plain:
    """`fits` maps each task received to (theta, D), and `learned` to (s, theta, D) as it was learned."""

    def __init__(self, cell, L, fits):
        self.cell, self.L, self.fits, self.learned = SimpleNamespace(**cell), L, fits, {}
        self.A, self.b = np.zeros((L.size, L.size)), np.zeros(L.size)

    def code(self, t, L=None):
        return lasso(self.L if L is None else L, *self.fits[t], self.cell.mu)

    def learning_code(self, t):
        first = t not in self.learned and len(self.learned) < self.cell.k
        return np.eye(self.cell.k)[len(self.learned)] if first else self.code(t)

    def sums_after(self, t, s):
        theta, D = self.fits[t]
        A, b = self.A + np.kron(np.outer(s, s), D), self.b + np.kron(s, D @ theta)
        if t in self.learned:
            s, theta, D = self.learned[t]
            A, b = A - np.kron(np.outer(s, s), D), b - np.kron(s, D @ theta)
        return A, b, len({*self.learned, t})

    def H(self, t, s):
        A, _, T = self.sums_after(t, s)
        return A / T + self.cell.lam * np.eye(len(A))

    def basis_after(self, t):
        A, b, T = self.sums_after(t, self.learning_code(t))
        return np.linalg.solve(A / T + self.cell.lam * np.eye(len(A)), b / T).reshape(self.L.shape, order="F")

    def learn(self, t, fresh):
        """`fresh` holds this step's draws, for columns that vanish."""
        s, L = self.learning_code(t), self.basis_after(t)
        self.A, self.b, _ = self.sums_after(t, s)
        self.learned[t] = (s, *self.fits[t])
        self.L = np.where((L**2).sum(axis=0) < 1e-10, fresh, L)

    def objective(self, L, terms):
        losses = [self.cell.mu * abs(s).sum() + (theta - L @ s) @ D @ (theta - L @ s) for s, theta, D in terms]
        return self.cell.lam * (L**2).sum() + np.mean(losses)

    def infomax(self, waiting):
        return [np.linalg.slogdet(self.H(t, self.code(t)))[1] for t in waiting]

    def targeted_infomax(self, waiting, target):
        Psi = np.kron(self.code(target)[:, None], np.eye(len(self.L)))
        return [np.linalg.slogdet(Psi.T @ self.H(t, self.code(t)) @ Psi)[1] for t in waiting]

    def diversity(self, waiting):
        terms = [(self.code(t), *self.fits[t]) for t in waiting]
        return [(theta - self.L @ s) @ D @ (theta - self.L @ s) if s.sum() else 0 for s, theta, D in terms]

    def diversity_pp(self, waiting):
        return np.square(self.diversity(waiting))

    def minimal_loss(self, waiting):
        after = [self.learned | {t: (self.learning_code(t), *self.fits[t])} for t in waiting]
        return [-self.objective(self.basis_after(t), a.values()) for t, a in zip(waiting, after, strict=True)]

    def minimal_loss_pool(self, waiting):
        terms = self.learned | {t: (self.code(t), *self.fits[t]) for t in waiting}
        return [-self.objective(self.basis_after(t), terms.values()) for t in waiting]

    def lookahead(self, waiting, reference=None):
        reference = reference or {*self.learned, *waiting}
        bases = [self.basis_after(t) for t in waiting]
        return [-self.objective(L, [(self.code(i, L), *self.fits[i]) for i in reference]) for L in bases]


def qr(received, task, old, loss, classes=3, standardize=True):
    """Minus the mean w of one task, whose first `old` rows are the old ones."""
    X, y = task.X, task.y
    if standardize:
        rows = np.vstack([t.X for t in received])
        X = (X - rows.mean(axis=0)) / np.where(np.ptp(rows, axis=0) > 0, rows.std(axis=0), 1)
    if loss == "squared":
        cuts = np.quantile(np.concatenate([t.y for t in received]), np.arange(1, classes) / classes)
        y = np.array([sum(value > cuts) for value in y])
    groups = {label: X[:old][y[:old] == label].T for label in np.unique(y[:old])}
    m = {label: A.mean(axis=1) for label, A in groups.items()}
    H_w = np.hstack([A - m[label][:, None] for label, A in groups.items()])
    Q, R, _ = scipy.linalg.qr(np.column_stack(list(m.values())), mode="economic", pivoting=True)
    Q = Q[:, abs(np.diag(R)) > 1e-10 * abs(R[0, 0])]
    w = []
    for x, label in zip(X[old:], y[old:], strict=True):
        if label in groups:
            w.append(np.linalg.norm(Q.T @ (x - m[label])) ** 2 / (groups[label].shape[1] + 1))
            continue
        outside = (np.eye(len(x)) - Q @ Q.T) @ x
        in_span = np.linalg.norm(outside) <= 1e-10 * np.linalg.norm(x)
        w.append(0 if in_span else np.linalg.norm(H_w.T @ outside) ** 2 / np.linalg.norm(outside) ** 2)
    return -np.mean(w)


class PlainEffects:
    """Random effects. Each step works out the posteriors of the `refresh` stalest tasks again."""

    def __init__(self, d, loss, nu, tau, refresh=10**9):
        self.loss, self.nu, self.tau, self.refresh = loss, nu, tau, refresh
        self.m, self.S, self.v = np.zeros(d), tau * np.eye(d), 1.0
        self.evidence, self.posteriors = {}, {}

    def evidence_of(self, task):
        X, y = with_bias(task.X), task.y
        if self.loss == "squared":
            return X.T @ X, X.T @ y
        w = root(lambda w: X.T @ (expit(X @ w) - y) + np.linalg.solve(self.S, w - self.m), self.m, tol=1e-13).x
        p = expit(X @ w)
        H = X.T @ np.diag(p * (1 - p)) @ X
        return H, H @ w + X.T @ (y - p)

    def posterior(self, H, h):
        C = np.linalg.inv(H / self.v + np.linalg.inv(self.S))
        return C @ (h / self.v + np.linalg.solve(self.S, self.m)), C

    def weights(self, task):
        return self.posterior(*self.evidence_of(task))[0]

    def learn(self, task):
        stale = [name for name in list(self.posteriors)[: self.refresh] if name != task.name]
        self.evidence[task.name] = task, *self.evidence_of(task)
        for name in [*stale, task.name]:
            self.posteriors.pop(name, None)
            self.posteriors[name] = self.posterior(*self.evidence[name][1:])
        T, found = len(self.posteriors), self.posteriors.values()
        self.m = sum(w for w, _ in found) / (T + 1)
        scatter = sum(np.outer(w - self.m, w - self.m) + C for w, C in found) + np.outer(self.m, self.m)
        self.S = (scatter + self.nu * self.tau * np.eye(len(self.m))) / (T + self.nu)
        if self.loss == "squared":
            errors = rows = 1
            for name, (w, C) in self.posteriors.items():
                old, H, _ = self.evidence[name]
                errors, rows = errors + np.sum((old.y - with_bias(old.X) @ w) ** 2) + np.trace(H @ C), rows + len(old)
            self.v = errors / rows

    def task_loss(self, task):
        """Minus the log marginal likelihood: exact for a regression, and Laplace's for classes."""
        X, y = with_bias(task.X), task.y
        if self.loss == "squared":
            return -multivariate_normal(X @ self.m, X @ self.S @ X.T + self.v * np.eye(len(y))).logpdf(y)
        w, C = self.posterior(*self.evidence_of(task))
        joint = np.log(expit((2 * y - 1) * (X @ w))).sum() + multivariate_normal(self.m, self.S).logpdf(w)
        return -joint - np.linalg.slogdet(2 * np.pi * C).logabsdet / 2
