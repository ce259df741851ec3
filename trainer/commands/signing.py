"""edge-train keygen, sign, publish and withdraw."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from edge.model.summary import short_checksum
from edge.model.trust import distrust_text
from edge.surface.mqtt.messages import check_name
from edge.surface.mqtt.settings import Access, MqttSettings, load_access
from edge.text import columns, comma_list
from edge.update_report import Stage
from edge.updates.keys import key_name
from edge.updates.signed_file import SUFFIX
from trainer.commands.printing import print_lines, written_lines
from trainer.pipeline.signing import Release, make_key, prepare_release, write_signed

if TYPE_CHECKING:  # it needs paho, which signing does not
    from trainer.pipeline.publishing import Answer

TIMEOUT_S = 10.0
OLD_BROKER = "This broker speaks only MQTT 3.1.1, so it would not say if its access list refused that."
MEANINGS = {
    "waiting": "no answer yet; it may be busy or cut off, or have no [updates]",
    "away": "it is offline, and gets the model when it returns",
    "unknown": "no state was heard; check the name. It gets the model when it connects",
}


def keygen(prefix: str) -> None:
    """Write a pair of keys, and say what to do with each."""
    private_path, public_path, public_key = make_key(prefix)
    print_lines(
        [
            *written_lines([private_path, public_path]),
            f"The key is {key_name(public_key)}. Keep {private_path.name} secret, and off the gateways.",
            f"Copy {public_path.name} beside each gateway's config, and name it there in `trust`, under [updates].",
        ]
    )


def sign(
    model: Path, key: Path, to: tuple[str, ...], stage: Stage, serial: int | None, output: Path | None
) -> None:
    """Write a signed file, and say who may take it."""
    release = prepare_release(model, key, stage, serial)
    path = output or model.with_name(model.name + SUFFIX)
    write_signed(path, release.signed_for(to))
    if to:
        takers = f"It is for {comma_list(to)}."
    else:
        takers = "It is for any gateway that trusts the key, and only at its console. --to names gateways."
    how = "At the gateway's console, use: model install FILE, or model receive"
    print_lines([*_release_lines("Signed", release), takers, *written_lines([path]), how])


def publish(
    model: Path, key: Path, to: tuple[str, ...], stage: Stage, serial: int | None, wait: int, **broker: Any
) -> None:
    """Publish a model, and print what each gateway did with it."""
    from trainer.pipeline.publishing import check_release, connected, send_release, wait_for_answers

    access = _access(broker)
    release = prepare_release(model, key, stage, serial)
    check_release(release, to)
    with connected(access) as connection:
        ids = send_release(connection, release, to)
        print_lines([*_release_lines("Published", release), *([] if connection.mqtt5 else [OLD_BROKER])])
        if wait:
            print_lines(_answer_lines(wait_for_answers(connection, ids, wait)))
    print_lines([f"To see what each gateway runs: edge-console fleet {access.address}"])


def withdraw(to: tuple[str, ...], **broker: Any) -> None:
    """Remove the models that wait for these gateways."""
    from trainer.pipeline.publishing import connected, withdraw_release

    for name in to:
        check_name(name)
    with connected(_access(broker)) as connection:
        withdraw_release(connection, to)
    print_lines(
        [
            f"No model waits for {comma_list(to)} now.",
            *([] if connection.mqtt5 else [OLD_BROKER]),
            "A gateway that has taken one keeps it. To go back, publish the older model again.",
        ]
    )


def _access(broker: dict[str, Any]) -> Access:
    return load_access(MqttSettings(**broker, timeout_s=TIMEOUT_S), Path())


def _release_lines(verb: str, release: Release) -> list[str]:
    where = "live" if release.stage == "live" else "in shadow"
    lines = [f"{verb} model {short_checksum(release.model)} with serial {release.serial}, to run {where}."]
    if distrust := release.model.card.distrust:
        lines.append(f"{distrust_text(distrust)} A gateway refuses it, unless `accept_poor` names it.")
    return lines


def _answer_lines(answers: "dict[str, Answer]") -> list[str]:
    rows = [
        [answer.outcome.upper(), name, MEANINGS.get(answer.outcome, answer.reason)]
        for name, answer in answers.items()
    ]
    counts = Counter(answer.outcome for answer in answers.values())
    return [*columns(rows), "Gateways: " + ", ".join(f"{count} {name}" for name, count in counts.items())]
