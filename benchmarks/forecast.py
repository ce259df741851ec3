"""The three-minute methane forecast on the longwall log: as a warning, and beside boosting and an LSTM.

python -m benchmarks.forecast DATA_FOLDER     (the LSTM needs PyTorch, from the papers group)
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor
from threadpoolctl import threadpool_limits

from edge.model.trigger import triggered
from trainer.fitting.training import train
from trainer.forecast.evaluation import auc, rmse
from trainer.forecast.examples import examples
from trainer.forecast.judge import Judge
from trainer.forecast.log import Log
from trainer.forecast.triggers import plain_threshold, trigger_for
from trainer.options import recipe_from
from trainer.pipeline.forecast import DEFAULTS

CHANNELS = ["MM116", "MM31", "AS038", "PG072", "PD", "BA13"]
PERIOD_S = 30
HORIZON_S = 180
LIMIT = 1.0
SEEDS = (0, 1, 2)
LSTM_STEPS = 10
LSTM_UNITS = 32
LSTM_EPOCHS = 15


def lstm(before, after):
    """Return an LSTM's forecast from the same inputs at the last ten moments.

    The last fifth of the training part says which epoch to keep.
    """
    import torch  # so that the warnings can be measured without it

    torch.manual_seed(0)
    torch.set_num_threads(1)
    mean = before.inputs.mean(axis=0)
    spread = before.inputs.std(axis=0)

    def sequences(part):
        steps = np.maximum(0, np.arange(len(part.times))[:, None] + np.arange(1 - LSTM_STEPS, 1))
        return torch.tensor((part.inputs - mean) / spread, dtype=torch.float32)[steps]

    change = before.highest - before.level
    x = sequences(before)
    y = torch.tensor(change / change.std(), dtype=torch.float32)
    cut = len(change) * 4 // 5
    memory = torch.nn.LSTM(x.shape[2], LSTM_UNITS, batch_first=True)
    head = torch.nn.Linear(LSTM_UNITS, 1)
    optimiser = torch.optim.Adam([*memory.parameters(), *head.parameters()], 2e-3)
    epochs = []

    def run(batch):
        return head(memory(batch)[0][:, -1])[:, 0]

    for _ in range(LSTM_EPOCHS):
        for rows in torch.randperm(cut).split(128):
            optimiser.zero_grad()
            torch.nn.functional.mse_loss(run(x[rows]), y[rows]).backward()
            optimiser.step()
        with torch.no_grad():
            error = float((run(x[cut:]) - y[cut:]).square().mean())
            epochs.append((error, run(sequences(after)).numpy()))
    _, best = min(epochs, key=lambda epoch: epoch[0])
    return after.level + change.std() * best


def parts(table, channels):
    """Return the training part and the test part, as the log's own `split` has them."""
    times = PERIOD_S * np.arange(len(table), dtype=float)
    log = Log(tuple((name, "") for name in channels), times, table[channels].to_numpy())
    return examples(log, HORIZON_S).split(at=times[table["split"] == "test"][0])


def print_errors(table):
    before, after = parts(table, CHANNELS)
    boosted = HistGradientBoostingRegressor(random_state=0).fit(before.inputs, before.highest - before.level)
    forecasts = {
        "Nothing changes": after.level,
        "Firedamp": after.forecast_by(train(before.dataset(), recipe_from(DEFAULTS)).model),
        "Gradient boosting": after.level + boosted.predict(after.inputs),
        "LSTM": lstm(before, after),
    }
    print("| | RMSE, %vol | Below 'nothing changes' | AUC for reaching 1.0 % |\n|---|---|---|---|")
    for name, forecast in forecasts.items():
        error = rmse(after, forecast)
        gain = 1 - error / rmse(after, after.level)
        print(f"| {name} | {error:.4f} | {gain:.1%} | {auc(after, forecast, LIMIT):.3f} |")


def warnings(table):
    """Yield the scores of each way of warning, on the test part."""
    before, after = parts(table, CHANNELS)
    judge = Judge(after, LIMIT)
    yield judge.score("Warning all the time", np.ones(len(after.times), bool))
    threshold = plain_threshold(before, LIMIT)
    yield judge.score(f"The reading at {threshold:g} %", after.level >= threshold)
    for name, channels in (("Six channels", CHANNELS), ("Methane alone", CHANNELS[:1])):
        before, after = parts(table, channels)
        for seed in SEEDS:
            recipe = recipe_from(DEFAULTS | {"seed": seed})
            fitted = train(before.dataset(), recipe)
            trigger = trigger_for(fitted, recipe, before, LIMIT)
            forecast = after.forecast_by(fitted.model)
            if seed == SEEDS[0]:
                yield judge.score(f"{name}, no trigger", forecast >= LIMIT)
            setting = f"{name}, seed {seed}: on {trigger.on:g}, off {trigger.off:g}"
            yield judge.score(setting, triggered(trigger, forecast))


def print_warnings(table):
    print("| | Crossings caught | After ten quiet minutes | False minutes a day | False warnings a day |")
    print("|---|---|---|---|---|")
    for each in warnings(table):
        caught = f"{each.caught} of {each.crossings} | {each.fresh_caught} of {each.fresh_crossings}"
        print(f"| {each.name} | {caught} | {each.false_minutes_a_day:.0f} | {each.false_a_day:.0f} |")


def main(folder):
    table = pd.read_csv(Path(folder, "mine", "longwall_methane_30s.csv"))
    with threadpool_limits(1):
        print_warnings(table)
        print()
        print_errors(table)


if __name__ == "__main__":
    main(sys.argv[1])
