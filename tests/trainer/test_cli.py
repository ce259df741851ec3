"""The command line's own part: what it imports, and how it reads its options."""

import pytest

from tests.support import GAS_OPTIONS, GAS_TABLE, run, train
from trainer import cli, options


def test_help_imports_no_numerical_library():
    script = "import sys; sys.modules['numpy'] = None; from trainer.cli import main; main()"
    result = run("python", "-c", script, "export", "--help")
    assert result.returncode == 0 and "--max-vectors" in result.stdout, result.stderr


@pytest.mark.parametrize(
    ("command", "group", "own"),
    [
        (cli.export, options.ExportOptions, {"table", "label", "output", "quiet"}),
        (cli.compare, options.CompareOptions, {"table", "label", "output", "quiet"}),
        (cli.forecast, options.ForecastOptions, {"log", "target", "horizon", "output", "quiet"}),
        (cli.predict, options.ReadingOptions, {"model", "table", "probabilities"}),
    ],
)
def test_a_command_and_its_function_have_the_same_options(command, group, own):
    assert {parameter.name for parameter in command.params} == own | set(options.checks_of(group))


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        (["-o", "models/"], "end it with a name"),
        (["--folds", "1"], "2<=x<=1000"),
        (["--gamma-range", "1"], "LOW,HIGH"),
        (["--unit", "co"], "CHANNEL=UNIT"),
    ],
)
def test_a_wrong_option_is_a_usage_error(tmp_path, wrong, message):
    result = train("export", GAS_TABLE, *GAS_OPTIONS, "-o", tmp_path / "m", *wrong)
    assert result.exit_code == 2 and message in result.stderr
