"""Every gateway on a broker, worst first."""

import time
from contextlib import closing, suppress
from pathlib import Path

import click

from edge.cli.broker import BROKER_OPTIONS
from edge.console.session import Session
from edge.errors import UserError
from edge.surface.mqtt.fleet import SILENT_AFTER_S, Fleet, GatewayStatus, tally
from edge.surface.mqtt.messages import REAL_ROOT, SIMULATED_ROOT
from edge.surface.mqtt.settings import NO_PAHO, Access, MqttSettings, load_access

PARAMETERS = [click.Argument(["url"]), *BROKER_OPTIONS]
USAGE = (
    "Type it as: fleet URL [--ca-file FILE] [--cert-file FILE] [--key-file FILE] [--username NAME] "
    "[--password-file FILE] [--allow-unencrypted-password]"
)
RETAINED_WAIT_S = 1.0  # after the last retained state, before the list is taken to be whole
TIMEOUT_S = 5.0


def fleet(session: Session, url: str, *options: str) -> None:
    """List every gateway on an MQTT broker, with the worst first.

    Options: --ca-file FILE, --cert-file FILE, --key-file FILE,
    --username NAME, --password-file FILE, --allow-unencrypted-password
    Example: fleet mqtts://broker --ca-file ca.pem
    """
    session.refuse_on_port("fleet reads files and the network, so it is not for a serial port.")
    access = load_access(parse_settings([url, *options]), Path())
    heard = _listen(access)
    statuses = heard.statuses(time.monotonic())
    if not statuses:
        raise UserError(f"No gateway was heard on {access.address}. Check its access list, and their [mqtt].")
    session.terminal.show([list(map(_row, statuses)), f"Gateways: {tally(statuses)}"])
    if heard.overflowed:
        raise UserError("There are more gateways than can be listed. Clear the retained states of old ones.")


def parse_settings(words: list[str]) -> MqttSettings:
    """Return the settings that the typed words give, or raise UserError."""
    command = click.Command("fleet", params=PARAMETERS, add_help_option=False)
    try:
        values = command.make_context("fleet", words).params
    except click.UsageError:
        raise UserError(USAGE) from None  # click's message quotes the word, which could be a password
    return MqttSettings(**values, timeout_s=TIMEOUT_S)


def _row(status: GatewayStatus) -> list[str]:
    name = f"{status.name} [SIMULATED]" if status.simulated else status.name
    return [status.state.upper(), name, status.detail]


def _listen(access: Access) -> Fleet:
    try:
        from edge.surface.mqtt.connection import Connection  # it needs paho, which may be missing
    except ImportError:
        raise UserError(NO_PAHO) from None
    heard = Fleet()
    with closing(Connection(access)) as connection:
        connection.open()
        connection.subscribe_and_wait(f"{REAL_ROOT}/+/state")
        connection.subscribe(f"{SIMULATED_ROOT}/+/state")
        began = retained_at = now = time.monotonic()
        # Retained states that are still arriving earn more time, up to twice as much.
        while now - retained_at < SILENT_AFTER_S and now - began < 2 * SILENT_AFTER_S:
            for message in connection.take_received():
                with suppress(UnicodeError):  # in its topic
                    heard.hear(message.topic, bytes(message.payload), message.retain, now)
                if message.retain:
                    retained_at = now
            if now - retained_at > RETAINED_WAIT_S and heard.is_settled():
                break
            connection.wait(0.1)
            now = time.monotonic()
        connection.disconnect()
    return heard
