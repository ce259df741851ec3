"""Every gateway on a broker, worst first."""

import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

from edge.console.session import Session
from edge.errors import UserError
from edge.surface.mqtt.fleet import SILENT_AFTER_S, WORST_FIRST, Fleet
from edge.surface.mqtt.messages import REAL_ROOT, SIMULATED_ROOT
from edge.surface.mqtt.settings import NO_PAHO, Access, MqttSettings, load_access
from edge.text import columns

VALUE_OPTIONS = ("--ca-file", "--cert-file", "--key-file", "--username", "--password-file")
USAGE = (
    "Type it as: fleet URL [--ca-file FILE] [--cert-file FILE] [--key-file FILE] [--username NAME] "
    "[--password-file FILE] [--allow-unencrypted-password]"
)
RETAINED_WAIT_S = 1.0  # after the last retained state, before the list is taken to be whole
TIMEOUT_S = 5.0


def fleet(session: Session, url: str, *options: str) -> None:
    session.refuse_on_port("fleet reads files and the network, so it is not for a serial port.")
    access = load_access(_keys([url, *options]), Path())
    heard = _listen(access)
    statuses = heard.statuses(time.monotonic())
    if not statuses:
        raise UserError(f"No gateway was heard on {access.address}. Check its access list, and their [mqtt].")
    counts = Counter(each.state for each in statuses)
    rows = [
        [each.state.upper(), each.name + " [SIMULATED]" * each.simulated, each.detail] for each in statuses
    ]
    total = ", ".join(f"{counts[state]} {state}" for state in WORST_FIRST if counts[state])
    session.terminal.show([*columns(rows), f"Gateways: {total}"])
    if heard.overflowed:
        raise UserError("There are more gateways than can be listed. Clear the retained states of old ones.")


def _keys(words: list[str]) -> MqttSettings:
    keys, urls, rest = MqttSettings(url="", timeout_s=TIMEOUT_S), [], iter(words)
    for word in rest:
        option, _, value = word.partition("=")
        if word == "--allow-unencrypted-password":
            keys.allow_unencrypted_password = True
        elif option in VALUE_OPTIONS and (value := value or next(rest, "")):
            setattr(keys, option[2:].replace("-", "_"), value)
        else:
            urls.append(word)
    if len(urls) != 1:
        raise UserError(USAGE)
    keys.url = urls[0]
    return keys


def _listen(access: Access) -> Fleet:
    try:
        from edge.surface.mqtt.connection import Connection
    except ImportError:
        raise UserError(NO_PAHO) from None
    heard = Fleet()
    with closing(Connection(access)) as connection:
        connection.open()
        real = connection.subscribe(f"{REAL_ROOT}/+/state")
        connection.subscribe(f"{SIMULATED_ROOT}/+/state")
        while not real.answered:
            connection.wait(0.1)
        if real.refusal:
            raise UserError(f"{access.address} refuses to share {REAL_ROOT}/+/state; check its access list")
        began = retained_at = time.monotonic()
        # Retained states that are still arriving earn a little more time.
        while (now := time.monotonic()) < min(retained_at, began + SILENT_AFTER_S) + SILENT_AFTER_S:
            for message in connection.take_received():
                with suppress(UnicodeError):  # in its topic
                    heard.hear(message.topic, bytes(message.payload), message.retain, now)
                retained_at = now if message.retain else retained_at
            if now - retained_at > RETAINED_WAIT_S and heard.is_settled():
                break
            connection.wait(0.1)
        connection.disconnect()
    return heard
