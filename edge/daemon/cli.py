"""The `edge-daemon` command.

Each subcommand imports its own code, so that `--help` is quick, the gateway holds only what it runs, and numpy
loads after `main` has set its threads.
"""

import os
from pathlib import Path

import click

from edge import __version__
from edge.cli.errors import HELP_OPTIONS, reported
from edge.text import printable

CONFIG = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.group(context_settings=HELP_OPTIONS)
@click.version_option(__version__)
def main() -> None:
    """Read the sensors, apply the limits and the model, and raise alarms."""
    # Before numpy loads: one row gains nothing from BLAS threads, and they spin while idle.
    os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"


@main.command()
@click.argument("config", type=CONFIG)
def check(config: Path) -> None:
    """Check CONFIG and its model, and print the limits in force. It opens no port."""
    from edge.daemon.check import check_lines

    with reported(extra="onnx"):
        click.echo("\n".join(map(printable, check_lines(config))))


@main.command()
@click.argument("config", type=CONFIG)
def bench(config: Path) -> None:
    """Time CONFIG's monitor and model on this machine, against its latency budget."""
    from edge.daemon.bench import bench_lines

    with reported(extra="onnx"):
        click.echo("\n".join(bench_lines(config)))


@main.command()
@click.argument("config", type=CONFIG)
@click.option("--jsonl", is_flag=True, help="Print every verdict as one line of JSON.")
@click.option("--simulate", is_flag=True, help="Read simulated devices in place of the real ones.")
def run(config: Path, jsonl: bool, simulate: bool) -> None:
    """Monitor the air as CONFIG describes, until stopped."""
    from edge.config.loaded import load_config
    from edge.daemon.process import run_daemon

    with reported(extra="onnx"):
        run_daemon(load_config(config, simulate), jsonl=jsonl, simulate=simulate)


@main.command()
@click.argument("config", type=click.Path(dir_okay=False, path_type=Path))
def release(config: Path) -> None:
    """Release every relay, and read it back. The service does this after any exit of the daemon."""
    from edge.daemon.release import release_lines

    with reported():
        click.echo("\n".join(map(printable, release_lines(config))))
