"""Export a classifier and a forecast from Python. Run it in the clone, after examples/heating/simulate.py."""

from trainer import export_forecast, export_model

table = "examples/gas_environment.csv"
result = export_model(table, label="Safety status", levels=[1, 2, 3, 4, 5], output="examples/mine")
print(result.lssvm_path, result.scores.accuracy, result.notices)

log = "examples/heating/simulated-log.csv"
result = export_forecast(log, target="CO", horizon="1h", limit=50, budget=6, output="examples/co")
print(result.scores.summary())  # whether it beats its rivals
