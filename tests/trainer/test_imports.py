"""A command imports no slow library that its work does not need."""

import pytest

from tests.support import GAS_TABLE, SIX_HEADERS, run, saved, train, write_config

SLOW = {"matplotlib", "pandas", "scipy", "scipy.stats", "sklearn"}
COMMAND = "from trainer.cli import main; main(standalone_mode=False)"


def output_and_slow_modules(code, *arguments):
    result = run("python", "-c", f"import sys; {code}; print(*sys.modules)", *arguments)
    assert result.returncode == 0, result.stderr
    *lines, modules = result.stdout.splitlines()
    return lines, SLOW.intersection(modules.split())


def test_predict_imports_none(gas_model):
    lines, slow = output_and_slow_modules(COMMAND, "predict", gas_model, GAS_TABLE)
    assert lines == train("predict", gas_model, GAS_TABLE).stdout.splitlines() and not slow


@pytest.mark.parametrize(
    ("time", "needed"),
    [("2026-03-25 10:00:0{}", set()), ("25 Mar 2026 10:00:0{}", {"pandas"}), ("25:00:0{}", {"pandas"})],
)
def test_replay_imports_pandas_only_for_times_that_pyarrow_cannot_read(tmp_path, time, needed):
    rows = (f"{time.format(second)},2,1,20.8,1,20,2" for second in range(5))
    log = saved(tmp_path, "\n".join([f"time,{SIX_HEADERS}", *rows]))
    arguments = ["replay", write_config(tmp_path), log, "--every-row"]
    lines, slow = output_and_slow_modules(COMMAND, *arguments)
    assert len(lines) == 5 and lines == train(*arguments).stdout.splitlines() and slow == needed


def test_training_starts_with_only_scipy():
    modules = ", ".join(f"trainer.commands.{name}" for name in ("compare", "export", "forecast"))
    assert output_and_slow_modules(f"import {modules}")[1] == {"scipy"}
