"""The commands that sign a model and send it to gateways."""

from pathlib import Path
from typing import Any

import click

from edge.cli_broker import BROKER_OPTIONS
from edge.errors import UserError
from trainer.cli_options import FILE, Decorator, parsed_by
from trainer.option_checks import prefix

WAIT_S = 20

group = click.Group()


def _names(texts: tuple[str, ...]) -> tuple[str, ...]:
    names = [name.strip() for text in texts for name in text.split(",")]
    if "" in names:  # an empty variable in a script must not mean every gateway
        raise UserError("a name is empty; write them as in face-1,face-2")
    return tuple(dict.fromkeys(names))


def _to_option(help: str, *, required: bool) -> Decorator:
    callback = parsed_by(_names)
    return click.option(
        "--to", multiple=True, required=required, callback=callback, metavar="NAME[,NAME…]", help=help
    )


key_option = click.option(
    "--key", type=FILE, required=True, metavar="KEY", help="The .key file to sign with."
)
stage_option = click.option(
    "--stage",
    type=click.Choice(["shadow", "live"]),
    default="shadow",
    help="In shadow, the default, it moves nothing. Live, it takes over at once.",
)
serial_option = click.option(
    "--serial",
    type=int,
    metavar="N",
    help="A gateway takes only a higher one than its last; the time in milliseconds by default.",
)


@group.command()
@click.argument("prefix", callback=parsed_by(prefix))
def keygen(prefix: str) -> None:
    """Make a key for signing models. Writes PREFIX.key, which is secret, and PREFIX.pub, for the gateways."""
    from trainer.commands.updates import keygen

    keygen(prefix)


@group.command()
@click.argument("model", type=FILE)
@key_option
@_to_option("The gateways that may take it; by default, any that trusts the key.", required=False)
@stage_option
@serial_option
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="Where to write.")
def sign(**given: Any) -> None:
    """Sign a MODEL, to be carried to a gateway's console. Writes MODEL.signed, which holds the model."""
    from trainer.commands.updates import sign

    sign(**given)


@group.command()
@click.argument("model", type=FILE)
@click.argument("url")
@key_option
@_to_option("The gateways to send it to.", required=True)
@stage_option
@serial_option
@click.option(
    "--wait",
    type=click.IntRange(0, 3600),
    default=WAIT_S,
    metavar="SECONDS",
    help=f"The longest wait for the gateways' answers; {WAIT_S} by default.",
)
def publish(**given: Any) -> None:
    """Sign a MODEL, and send it through the broker at URL. A gateway that is away gets it when it returns."""
    from trainer.commands.updates import publish

    publish(**given)


@group.command()
@click.argument("url")
@_to_option("The gateways whose waiting model is removed.", required=True)
def withdraw(**given: Any) -> None:
    """Remove a published model from the broker at URL. A gateway that has taken it keeps it."""
    from trainer.commands.updates import withdraw

    withdraw(**given)


publish.params += BROKER_OPTIONS
withdraw.params += BROKER_OPTIONS
