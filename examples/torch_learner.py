"""A PyTorch network that is fine-tuned on one task after another.

taskorder order split_digits --protocol retention --learner examples/torch_learner.py
"""

import torch
from torch import nn


class Learner:
    loss = "logistic"  # it only classifies

    def __init__(self, classes=(0, 1), hidden=32, steps=60, rate=0.1):
        self.outputs, self.hidden, self.steps, self.rate, self.net = len(classes), hidden, steps, rate, None

    def partial_fit(self, X, y, task):
        """taskorder seeds PyTorch for each training, and puts your own seed back afterwards."""
        X, y = torch.tensor(X, dtype=torch.float32), torch.tensor(y, dtype=torch.long)
        if self.net is None:
            self.net = nn.Sequential(
                nn.Linear(X.shape[1], self.hidden), nn.ReLU(), nn.Linear(self.hidden, self.outputs)
            )
        optimizer = torch.optim.SGD(self.net.train().parameters(), lr=self.rate)
        for rows in torch.randint(len(X), (self.steps, 32)):
            optimizer.zero_grad()
            nn.functional.cross_entropy(self.net(X[rows]), y[rows]).backward()
            optimizer.step()

    @torch.no_grad()
    def predict_proba(self, X, task):
        return self.net.eval()(torch.tensor(X, dtype=torch.float32)).softmax(dim=1).numpy()

    def predict(self, X, task):
        return self.predict_proba(X, task).argmax(axis=1)
