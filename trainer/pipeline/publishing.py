"""Publishes a signed model for each gateway at the broker, and reads the gateways' answers."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Literal, NamedTuple

from edge.errors import UserError
from edge.limited import KB, size_text
from edge.surface.mqtt.connection import Connection, OldBroker, Unreachable
from edge.surface.mqtt.fleet import decode_facts, decode_state
from edge.surface.mqtt.messages import (
    MAX_UPDATE_BYTES,
    OFFLINE,
    REAL_ROOT,
    SIMULATED_ROOT,
    check_name,
    update_topic,
)
from edge.surface.mqtt.settings import Access
from edge.update_report import MAX_REASON_LENGTH
from edge.updates.signed_file import file_id
from trainer.pipeline.signing import Release

RETAINED_WAIT_S = 1.0  # for the states that the broker holds
SLOWEST_BYTES_A_SECOND = 10 * KB


class Answer(NamedTuple):
    """What is known of one gateway. An `unknown` one has no state at the broker, or none that we may read."""

    outcome: Literal["taken", "refused", "waiting", "away", "unknown"]
    reason: str = ""


@contextmanager
def connected(access: Access) -> Iterator[Connection]:
    """Yield a connection in MQTT 5, where a broker says what it refuses, or else in 3.1.1."""
    for mqtt5 in (True, False):
        with closing(Connection(access, mqtt5=mqtt5)) as connection:
            try:
                connection.open()
            except OldBroker:
                if mqtt5:
                    continue
                raise
            yield connection
            connection.disconnect()
            return


def check_release(release: Release, gateways: tuple[str, ...]) -> None:
    """Raise UserError if it cannot go through a broker to all of these gateways."""
    for name in gateways:
        check_name(name)
    if len(release.signed_for((max(gateways, key=len),))) > MAX_UPDATE_BYTES:
        raise UserError(
            f"a gateway takes at most {size_text(MAX_UPDATE_BYTES)} from a broker; export the model with a smaller "
            "--max-vectors, or use edge-train sign and carry it there"
        )


def send_release(connection: Connection, release: Release, gateways: tuple[str, ...]) -> dict[str, str]:
    """Publish it for each gateway, in place of any that waits. Return the id of each gateway's message."""
    connection.timeout_s += len(release.data) / SLOWEST_BYTES_A_SECOND
    ids = {}
    for done, name in enumerate(gateways):
        message = release.signed_for((name,))
        _retain(connection, name, message, done)
        ids[name] = file_id(message)
    return ids


def withdraw_release(connection: Connection, gateways: tuple[str, ...]) -> None:
    """Remove what the broker holds for each gateway."""
    for done, name in enumerate(gateways):
        _retain(connection, name, b"", done)


def wait_for_answers(connection: Connection, ids: dict[str, str], wait_s: float) -> dict[str, Answer]:
    """Read the gateways' states until each has answered or is away, or the time is up."""
    answers = dict.fromkeys(ids, Answer("unknown"))
    began = time.monotonic()
    with suppress(Unreachable):  # the model is published all the same, and some brokers refuse by hanging up
        for root in (REAL_ROOT, SIMULATED_ROOT):
            connection.subscribe(f"{root}/+/state")
        while time.monotonic() - began < wait_s:
            connection.wait(0.05)
            for message in connection.take_received():
                name = message.topic.split("/")[1]
                if name in ids:
                    heard = _answer_in(bytes(message.payload), ids[name])
                    answers[name] = min(answers[name], heard, key=_vagueness)
            unsettled = {answer.outcome for answer in answers.values()} - {"taken", "refused"}
            if not unsettled or ("waiting" not in unsettled and time.monotonic() - began > RETAINED_WAIT_S):
                break
    return answers


def _vagueness(answer: Answer) -> int:
    """Rank answers, since a name can have a real and a simulated state, and a link can restart as a model loads."""
    return ("taken", "refused", "waiting", "away", "unknown").index(answer.outcome)


def _answer_in(payload: bytes, message_id: str) -> Answer:
    state = decode_state(payload)
    if state is None:
        return Answer("unknown")
    update = decode_facts(payload).update
    if update and update.id == message_id:
        return Answer(
            "refused" if update.refusal else "taken", (update.refusal or update.note)[:MAX_REASON_LENGTH]
        )
    return Answer("away" if state.state == OFFLINE else "waiting")


def _retain(connection: Connection, name: str, payload: bytes, done: int) -> None:
    """Publish a retained message, and wait for the broker's answer. `done` counts the gateways before this one."""
    topic = update_topic(name)
    so_far = f". It was done for the {done} named before {name}, and for no other" if done else ""
    request = connection.publish(topic, payload, retain=True)
    try:
        while not request.answered:
            connection.wait(0.1)
    except UserError:
        if not request.answered:
            raise UserError(
                f"the broker did not take {topic}; check the network, its access list and its largest message{so_far}"
            ) from None
    if request.refusal:
        raise UserError(f"the broker refuses {topic} ({request.refusal}); check its access list{so_far}")
