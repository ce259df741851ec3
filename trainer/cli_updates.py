"""The commands that sign a model and send it to gateways."""

from pathlib import Path
from typing import Any

import click

from edge.cli_broker import BROKER_OPTIONS
from edge.errors import UserError
from trainer.commands.options import FILE, Decorator, example, parsed_by
from trainer.option_checks import prefix

WAIT_S = 20

group = click.Group()


def _names(texts: tuple[str, ...]) -> tuple[str, ...]:
    names = [name.strip() for text in texts for name in text.replace("，", ",").split(",")]
    if "" in names:  # an empty variable in a script must not mean every gateway
        raise UserError("a name is empty; write them as in face-1,face-2")
    return tuple(dict.fromkeys(names))


def _to_option(help: str, *, required: bool) -> Decorator:
    callback = parsed_by(_names)
    return click.option(
        "--to", multiple=True, required=required, callback=callback, metavar="NAME[,NAME…]", help=help
    )


key_option = click.option(
    "--key", type=FILE, required=True, metavar="KEY", help="The secret .key file from edge-train keygen."
)
stage_option = click.option(
    "--stage",
    type=click.Choice(["shadow", "live"]),
    default="shadow",
    help="shadow, the default, only tests the model, with no effect on alarms. live uses it immediately.",
)
serial_option = click.option(
    "--serial",
    type=int,
    metavar="N",
    help="The version number. A gateway accepts only a higher number than its last. "
    "Default: the present time in milliseconds.",
)


@group.command()
@click.argument("prefix", callback=parsed_by(prefix))
def keygen(prefix: str) -> None:
    """Make a key for signing models.

    It writes PREFIX.key, which you keep secret, and PREFIX.pub, which you copy to the gateways.
    """
    from trainer.commands.signing import keygen

    keygen(prefix)


@group.command(epilog=example("sign mine.lssvm --key mine.key --to face-1"))
@click.argument("model", type=FILE)
@key_option
@_to_option("The gateways that may use the model. Default: all that trust the key.", required=False)
@stage_option
@serial_option
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The file to write. Default: MODEL.signed.",
)
def sign(**given: Any) -> None:
    """Sign a model, to install it at a gateway's console.

    It writes one file, which holds the model and its signature.
    """
    from trainer.commands.signing import sign

    sign(**given)


@group.command(epilog=example("publish mine.lssvm mqtts://broker --key mine.key --to face-1,face-2"))
@click.argument("model", type=FILE)
@click.argument("url")
@key_option
@_to_option("The gateways to send the model to.", required=True)
@stage_option
@serial_option
@click.option(
    "--wait",
    type=click.IntRange(0, 3600),
    default=WAIT_S,
    metavar="SECONDS",
    help=f"How long to wait for the gateways to answer. Default: {WAIT_S}.",
)
def publish(**given: Any) -> None:
    """Sign a model, and send it to gateways over MQTT.

    URL is the address of the MQTT broker. A gateway that is offline gets the model when it connects again.
    """
    from trainer.commands.signing import publish

    publish(**given)


@group.command()
@click.argument("url")
@_to_option("The gateways that must not get the published model.", required=True)
def withdraw(**given: Any) -> None:
    """Remove a published model from the MQTT broker.

    URL is the address of the broker. A gateway that already has the model keeps it.
    """
    from trainer.commands.signing import withdraw

    withdraw(**given)


publish.params += BROKER_OPTIONS
withdraw.params += BROKER_OPTIONS
