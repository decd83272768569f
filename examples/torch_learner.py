"""A PyTorch network that is fine-tuned on one task after another.

taskorder order split_digits --protocol retention --learner examples/torch_learner.py
"""

import numpy as np
import torch
from torch import nn


class Learner:
    loss = "logistic"  # it only classifies

    def __init__(self, classes=(0, 1), hidden=32, steps=60, rate=0.1, random_state=0):
        self.outputs, self.hidden, self.steps, self.rate = len(classes), hidden, steps, rate
        self.seed, self.net = random_state or 0, None

    def partial_fit(self, X, y, task):
        X, y = torch.tensor(X, dtype=torch.float32), torch.tensor(y, dtype=torch.long)
        if self.net is None:
            torch.manual_seed(self.seed)
            self.net = nn.Sequential(
                nn.Linear(X.shape[1], self.hidden), nn.ReLU(), nn.Linear(self.hidden, self.outputs)
            )
        optimizer = torch.optim.SGD(self.net.parameters(), lr=self.rate)
        rng = np.random.default_rng([self.seed, *task.encode()])  # the same batches, wherever the task comes
        for rows in rng.integers(len(X), size=(self.steps, 32)):
            optimizer.zero_grad()
            nn.functional.cross_entropy(self.net(X[rows]), y[rows]).backward()
            optimizer.step()

    @torch.no_grad()
    def predict_proba(self, X, task):
        return self.net(torch.tensor(X, dtype=torch.float32)).softmax(dim=1).numpy()

    def predict(self, X, task):
        return self.predict_proba(X, task).argmax(axis=1)
