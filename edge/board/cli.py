"""The `edge-board` command. It imports the server late, so that a missing extra gives one line."""

import logging
from pathlib import Path
from typing import Any

import click

from edge import __version__
from edge.cli.broker import BROKER_OPTIONS
from edge.cli.errors import HELP_OPTIONS, reported
from edge.errors import UserError
from edge.surface.mqtt.settings import MqttSettings, load_access

TIMEOUT_S = 5.0


@click.command(params=[click.Argument(["url"]), *BROKER_OPTIONS], context_settings=HELP_OPTIONS)
@click.option(
    "--listen",
    metavar="HOST:PORT",
    default="127.0.0.1:8080",
    show_default=True,
    help="Where to serve the page.",
)
@click.version_option(__version__)
def main(listen: str, **broker: Any) -> None:
    """Show every gateway on the broker at URL on one read-only page, and serve /metrics for Prometheus."""
    with reported(extra="board"):
        try:
            from edge.board.server import serve
        except ModuleNotFoundError as error:
            # The usual hint would name paho's own extra, or the installer of a gateway.
            raise UserError(
                f"{error.name} is not installed; in the Firedamp folder, run: pip install '.[board]'"
            ) from None
        access = load_access(MqttSettings(**broker, timeout_s=TIMEOUT_S), Path())
        logging.basicConfig(format="%(message)s", level=logging.INFO)
        logging.getLogger("waitress").setLevel(logging.WARNING)
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # it tells of every request that waits
        serve(access, listen)
