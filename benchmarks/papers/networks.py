"""The first paper's CNN and LSTM. Only this module needs PyTorch."""

import numpy as np
import torch
from torch import nn

BATCH_ROWS = 20
DENSE_UNITS = 50
LSTM_UNITS = 64  # the paper does not say


def cnn(class_count, filters):
    """Return the paper's CNN, which takes a row as a signal with one channel."""

    def convolution(inputs, outputs):
        return nn.Conv1d(inputs, outputs, 3, padding=1), nn.ReLU()

    return nn.Sequential(
        nn.Unflatten(1, (1, -1)),
        *convolution(1, filters),
        *convolution(filters, filters),
        nn.MaxPool1d(2),
        *convolution(filters, 2 * filters),
        *convolution(2 * filters, 2 * filters),
        nn.AdaptiveAvgPool1d(1),
        nn.Flatten(),
        nn.Dropout(0.3),
        nn.Linear(2 * filters, DENSE_UNITS),
        nn.ReLU(),
        nn.Linear(DENSE_UNITS, class_count),
    )


class Lstm(nn.Module):
    """The paper's LSTM, which classifies a sequence by its last step's output."""

    def __init__(self, class_count, features):
        super().__init__()
        self.memory = nn.LSTM(features, LSTM_UNITS, num_layers=2, dropout=0.25, batch_first=True)
        self.dense = nn.Sequential(
            nn.Linear(LSTM_UNITS, DENSE_UNITS), nn.Sigmoid(), nn.Linear(DENSE_UNITS, class_count)
        )

    def forward(self, sequences):
        outputs, _ = self.memory(sequences)
        return self.dense(outputs[:, -1])


def fit_and_predict(build, size, epochs, train, test, seed=0):
    """Train the network that `build(class_count, size)` makes, and return its classes for the test rows.

    Inputs are standardised, since a network learns slowly from min/max scaling with far readings.
    """
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    mean = train.rows.mean(axis=0)
    spread = train.rows.std(axis=0)
    spread = np.where(spread > 0, spread, 1)
    rows = torch.tensor((train.rows - mean) / spread).float()
    unseen = torch.tensor((test.rows - mean) / spread).float()
    classes = torch.tensor(train.classes)
    network = build(int(train.classes.max()) + 1, size)
    optimiser = torch.optim.Adam(network.parameters(), fused=True)
    for _ in range(epochs):
        for batch in torch.randperm(len(rows)).split(BATCH_ROWS):
            optimiser.zero_grad()
            # The paper's two outputs and binary cross entropy cannot serve more than two classes.
            nn.functional.cross_entropy(network(rows[batch]), classes[batch]).backward()
            optimiser.step()
    with torch.no_grad():
        return network.eval()(unseen).argmax(dim=1).numpy()
