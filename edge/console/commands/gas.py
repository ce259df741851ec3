"""What `calibrate` and `bump` share: a channel that is given test gas, and its inhibit."""

import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial

from msgspec import UNSET

from edge.client import refuse_edits
from edge.config.gateway import Config, read_config
from edge.console.session import Session
from edge.control import Request
from edge.errors import UserError, choices
from edge.monitor.plan.channel import UNSETTLED, Channel
from edge.monitor.verdict import ChannelVerdict, Verdict
from edge.units import CONCENTRATIONS, usual_unit

INHIBIT_S = 15 * 60
NO_READING = "[NO READING]"


def ready_for_gas(session: Session, name: str) -> tuple[Config, Verdict]:
    """Return the config in force and the latest verdict. Raises UserError unless the channel can take gas now."""
    config = read_config(session.config_path)
    snapshot = session.ask()
    refuse_edits(session.config_path, config.edited_since(snapshot.config))
    verdict = snapshot.verdict
    if name not in config.channels or name not in verdict.channels:
        raise UserError(f"There is no channel '{name}'; {choices(name, config.sensed)}")
    channel, shown = config.channels[name], verdict.channels[name]
    if channel.derivation:
        raise UserError(
            f"{name} is computed from {', '.join(channel.derivation.names)}. Give the gas to those."
        )
    if not channel.is_local:
        where = config.devices[channel.device].location()
        raise UserError(
            f"{name} is read from another gateway, at {where}. Go to that gateway, and do it there."
        )
    if channel.is_switch:
        raise UserError(f"{name} is a contact, and takes no gas. Work it by hand, and type watch")
    # Only a good reading ends an alarm, and a sensor that is out of service gives none.
    is_stuck = shown.value is None and not is_past_a_limit(channel, shown)
    if number_in(shown) is None or (shown.alarm and not is_stuck):
        raise UserError(f"{name} is in alarm or has no reading. Deal with that first; type why")
    return config, verdict


def parse_gas(text: str, note: Sequence[str], channel: Channel) -> float:
    """Return the test gas. Raises UserError if a part of it may have slipped into the note, as in `2 %LEL` or `2 5`."""
    word = note[0] if note else ""
    is_other_unit = usual_unit(word, "") in CONCENTRATIONS - {channel.unit}
    if is_other_unit or (text.isdigit() and word.isdigit() and len(word) <= 2):
        raise UserError(
            f"Give the gas as one number in {channel.unit}, such as 2.5, and begin a note with a word."
        )
    try:
        return float(text)
    except ValueError:
        raise UserError("Give the gas as a number in the channel's unit, such as 2.5") from None


def begin_inhibit(session: Session, name: str) -> None:
    session.ask(Request("inhibit", name=name, seconds=INHIBIT_S))


def end_inhibit(session: Session, channel: Channel) -> None:
    """End the inhibit, unless the test gas would still raise an alarm."""
    if is_past_a_limit(channel, shown_in(session.ask().verdict, channel)):
        show_running_inhibit(session, channel, "It is still past a limit or gives no reading")
    else:
        verdict = session.ask(Request("inhibit", name=channel.name, seconds=0)).verdict
        if verdict.channels[channel.name].quality == "good":
            session.terminal.show([f"{channel.name} is monitored again."])


def show_running_inhibit(session: Session, channel: Channel, why: str) -> None:
    session.terminal.show([f"{why}, so the inhibit runs on. To end it: inhibit {channel.name} off"])


@contextmanager
def if_cut_off(session: Session, what: str, tidy_up: Callable[[], None]) -> Iterator[None]:
    """Record it and tidy up if the terminal goes away, which must not leave a channel unmonitored."""

    def hang_up(*_: object) -> None:
        raise SystemExit(1)

    before = {number: signal.signal(number, hang_up) for number in (signal.SIGHUP, signal.SIGTERM)}
    try:
        yield
    except (EOFError, OSError, KeyboardInterrupt, SystemExit):
        with suppress(UserError, EOFError, OSError):
            session.note(f"{what} was cut off")
            tidy_up()
        raise
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def wait_for_enter(session: Session, channel: Channel, instruction: str, within_s: float = INHIBIT_S) -> None:
    """Give the instruction, with the live reading after it. Raises UserError if the answer is anything but Enter."""
    session.terminal.drop_typed_ahead()  # a glove presses Enter twice, and the air would be taken for the gas
    live = partial(_live_reading, session, channel)
    if session.terminal.read_answer(
        f"{instruction}, and press Enter: ", within_s=within_s, live=live
    ).strip():
        raise UserError("Stopped. Nothing changed.")


def _live_reading(session: Session, channel: Channel) -> str:
    try:
        return live_text(channel, shown_in(session.ask().verdict, channel))
    except UserError:  # it is told after Enter
        return NO_READING


def live_text(channel: Channel, shown: ChannelVerdict) -> str:
    """Return what the sensor reads now."""
    value = number_in(shown)
    return NO_READING if value is None else f"[now {channel.text(value)}]"


def shown_in(verdict: Verdict, channel: Channel) -> ChannelVerdict:
    """Return the channel's part of a verdict. Raises UserError if a reload has taken the channel away."""
    if channel.name not in verdict.channels:
        raise UserError(f"The config was reloaded, and it has no channel {channel.name} now.")
    return verdict.channels[channel.name]


def reading_under_test(shown: ChannelVerdict, *, inhibited: bool = True) -> float:
    """Return the reading. Raises UserError if there is none, or if the inhibit is not as the test needs it."""
    value = number_in(shown)
    if value is None or bool(shown.inhibited_s) != inhibited:
        change = "The inhibit has ended" if inhibited else "The channel was inhibited"
        raise UserError(f"{change}, or the sensor gives no reading. Nothing changed.")
    return value


def number_in(shown: ChannelVerdict) -> float | None:
    """Return its value, or else the number in a bad reading, since a sensor that is out of service needs gas most."""
    if shown.value is None and shown.doubted is not UNSET and shown.quality not in UNSETTLED:
        return shown.doubted
    return shown.value


def is_past_a_limit(channel: Channel, shown: ChannelVerdict) -> bool:
    value = number_in(shown)
    return value is None or any(limit.breached_by(value) for limit in channel.limits)


def rounded(value: float) -> float:
    return float(f"{value:.4g}")
