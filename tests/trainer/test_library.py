"""The library's public names, each used in a process that cannot import click."""

import pytest

from tests.support import GAS_TABLE, run, saved

# A None in sys.modules makes the import fail.
NO_CLICK = "import sys; sys.modules['click'] = None; import edge, trainer; table, model = sys.argv[1:]\n"
LOADING = """
for path in model, model.replace(".lssvm", ".onnx"):
    assert edge.load_model(path).classify([0.0006, 21.5, 1.9, 0.25, 0.0002, 20.8]).label == "1"
"""
TRAINING = """
trainer.SwarmLSSVM(budget=4).fit([[0], [1], [5], [6]], list("aabb")).predict([[2]])
trainer.export_model(table, label="Safety status", levels=[1, 2, 3, 4, 5], output="mine", budget=4, folds=2)
trainer.export_forecast("log.csv", target="ch4", horizon=180, period=30, output="ch4", budget=4, max_vectors=16)
"""


@pytest.mark.parametrize("script", [LOADING, TRAINING], ids=["loading", "training"])
def test_the_library_needs_no_click_and_prints_nothing(tmp_path, gas_model, script):
    saved(tmp_path, "\n".join(["CH4 (%)", *(str(row % 17 / 10) for row in range(300))]), "log.csv")
    result = run("python", "-c", NO_CLICK + script, GAS_TABLE, gas_model, cwd=tmp_path)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
