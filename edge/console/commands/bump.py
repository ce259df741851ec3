"""A guided test with gas. It adjusts nothing."""

import time
from collections.abc import Callable
from contextlib import suppress

from edge.bumps import TROUBLE, Bump
from edge.config.gateway import Config
from edge.config.presets import bump_days
from edge.console.commands import gas
from edge.console.commands.bump_judging import RESPONSE_S, Answers, Response, Target
from edge.console.commands.notes import parse_note
from edge.console.commands.wiring import switch_for_test
from edge.console.display import power_lines, reason_lines, show_answer
from edge.console.session import Session
from edge.console.terminal import Cancelled
from edge.control import Request
from edge.errors import UserError
from edge.monitor.causes import Cause, Source
from edge.monitor.events import BumpTest, Details, Event
from edge.text import amount

LOOK_EVERY_S = 0.2
APPLY_WITHIN_S = 5 * 60  # so that the test ends well before its inhibit does
SOUNDS_S = 3.0
ANSWER_S = 5.0  # for a relay and its feedback contact to be read back
CLEARS_WITHIN_S = 5 * 60
LAG_S = 4.0  # gas that was just applied may take so long to show


def bump(session: Session, name: str, test_gas: str, *words: str) -> None:
    """Test a sensor and its alarm with gas. It adjusts nothing.

    GAS is the test gas, in the channel's unit. The channel is inhibited,
    unless you ask for the real test, which cuts the power.
    Example: bump ch4 2.0
    """
    config, verdict = gas.ready_for_gas(session, name)
    if bump_days(config.channels[name], config.settings) is None:
        raise UserError(f"{name} is no gas sensor. To test it all the same, give it bump_days in the config.")
    target = Target(config.channels[name], gas.parse_gas(test_gas, words, config.channels[name]))
    note = parse_note(words)
    if Cause(Source.GATEWAY, TROUBLE) in verdict.causes:
        raise UserError("The record of bump tests cannot be read, so it cannot take a result. Type why")
    guide = Guide(session, config, target, note)
    if verdict.simulated:
        session.terminal.show(["The sensors and relays are SIMULATED, so this tests no real one."])
    result = guide.run_real() if guide.ask_for_real() else guide.run_inhibited()
    snapshot = session.ask()
    show_answer(session, snapshot, [*reason_lines(snapshot.verdict), *power_lines(snapshot)])
    if not result:
        raise UserError(f"{name} is NOT tested.")
    if not result.passed:
        raise UserError(f"{name} FAILED its bump test.")


class Guide:
    """Takes a person through one test."""

    def __init__(self, session: Session, config: Config, target: Target, note: str) -> None:
        self._session = session
        self._show = session.terminal.show
        self._config = config
        self._target = target
        self._note = note
        self._channel = target.channel
        self._name = target.channel.name
        self._answers = Answers(target, config.outputs.values())
        self._allowed_s = config.settings.channels[self._name].response_s or RESPONSE_S
        self._clean = 0.0  # the reading before the gas
        self._response: Response | None = None  # once the gas is on

    def ask_for_real(self) -> bool:
        """Say what the real test would cut, and return whether the person wants it."""
        if not self._target.alarm:
            return False
        self._show(
            [f"By default {self._name} is inhibited, and the gas cuts no power.", *self._real_warnings()]
        )
        answer = self._session.terminal.read_answer("Do the real test? [y/N] ").strip().lower()
        if answer not in ("y", "yes", "n", "no", ""):
            raise UserError("Answer yes or no. Nothing changed.")
        return answer.startswith("y")

    def run_inhibited(self) -> Bump | None:
        """Test the sensor and the sounders. Return the result, or None if the test stopped."""
        self._take_clean_reading()
        if gas.shown_in(self._session.ask().verdict, self._channel).inhibited_s:
            self._show([f"The test replaces the inhibit that {self._name} has now, and ends it."])
        gas.begin_inhibit(self._session, self._name)
        with gas.if_cut_off(self._session, f"bump test of {self._name}", self._end_inhibit_unattended):
            self._show(
                [f"{self._name} is inhibited for {gas.INHIBIT_S // 60} minutes. Ctrl-C stops the test."]
            )
            if self._answers.sounders and self._target.alarm:
                self._show([f"The sounder will sound for {SOUNDS_S:g} s."])
            result = self._attempt(self._test_inhibited, real=False)
            self._show(["Remove the gas. The inhibit ends when the reading is back."])
            has_shown_gas = result is not None and result.test.response_s is not None
            self._end_inhibit(0 if has_shown_gas else LAG_S, CLEARS_WITHIN_S, attended=True)
        return result

    def run_real(self) -> Bump | None:
        """Let the gas raise the alarm and release the trips. Return the result, or None if the test stopped."""
        self._answers.refuse_unless_at_rest(self._session.ask().verdict)
        self._take_clean_reading()
        self._session.note(f"a real bump test of {self._name} begins")
        with gas.if_cut_off(self._session, f"real bump test of {self._name}", lambda: None):
            result = self._attempt(self._test_real, real=True)
            if unproven := [trip.name for trip in self._answers.trips if not trip.feedback]:
                self._show(
                    [f"Only the relay of {', '.join(unproven)} can be seen. Check that the power went off."]
                )
            self._show(["Remove the gas. The alarm and the power return as after any gas."])
        return result

    def _real_warnings(self) -> list[str]:
        trips = [trip.name for trip in self._answers.trips]
        cuts = f", and CUTS THE POWER of: {', '.join(trips)}" if trips else ""
        lines = [f"In the real test the gas raises the alarm{cuts}."]
        outputs = self._config.outputs
        others = [name for name in self._config.trips() if name not in trips]
        if at_risk := [
            name for name in others if self._config.settings.model or self._name in outputs[name].sources
        ]:
            lines.append(f"Through the model or a derived channel, it may also cut: {', '.join(at_risk)}.")
        if "modbus_server" in self._config.links:
            lines.append(f"Other gateways that read {self._name} from this one will CUT THEIR POWER too.")
        if any(trip.manual for trip in self._answers.trips) or "alarm" in self._channel.latch:
            lines.append("The power then stays off until someone types reset.")
        return [*lines, "Warn the section and the surface first."]

    def _failure_warning(self) -> str:
        cuts = [trip.name for trip in self._answers.trips]
        if "modbus_server" in self._config.links:
            cuts.append("gateways that read it")
        return "A sensor that fails goes out of service" + (
            f", which cuts: {', '.join(cuts)}." if cuts else "."
        )

    def _take_clean_reading(self) -> None:
        shown = gas.shown_in(self._session.ask().verdict, self._channel)
        value = gas.number_in(shown)
        if value is None or gas.is_past_a_limit(self._channel, shown) or self._target.is_reached_by(value):
            raise UserError(f"{self._name} must be in clean air first. Type sensors")
        self._clean = value

    def _attempt(self, test: Callable[[], Bump], *, real: bool) -> Bump | None:
        """Make the test, and record and show its result. One that is stopped is recorded as that."""
        self._show([self._failure_warning()])
        try:
            result = test()
            snapshot = self._session.ask(Request("bump", name=self._name, note=self._note, bump=result))
        except UserError as error:
            self._record_stop("it was cancelled" if isinstance(error, Cancelled) else str(error), real=real)
            return None
        findings = [f"  {finding}" for finding in result.findings(self._channel)]
        self._show(["Passed:" if result.passed else "FAILED:", *findings, *snapshot.lines])
        if result.test.sensor_fault:
            self._show(["Check the gas, its flow and the sensor's filter, or calibrate. Then bump again."])
        return result

    def _record_stop(self, why: str, *, real: bool) -> None:
        """Say that the test has no result, and record how far it came. Raises UserError if the daemon is down."""
        self._show(f"The test stopped with no result: {why}".splitlines())
        response = self._response
        reading, seconds = (gas.rounded(response.furthest), response.seconds) if response else (None, None)
        data = Details(bump=BumpTest(self._target.gas, reading, seconds, real=real), unit=self._channel.unit)
        event = Event("bump", f"the bump test of {self._name} stopped: {why}", (self._name,), data=data)
        self._session.ask(Request("record", event=event.with_note(self._note)))

    def _test_inhibited(self) -> Bump:
        response = self._watch_response(inhibited=True)
        has_reached_alarm = self._target.alarm and response.seconds is not None
        return self._result(response, self._try_sounders() if has_reached_alarm else None, None, real=False)

    def _test_real(self) -> Bump:
        answers = self._answers
        try:
            response = self._watch_response(inhibited=False)
            deadline = time.monotonic() + ANSWER_S
            while response.seconds is not None and not answers.are_complete() and time.monotonic() < deadline:
                self._session.terminal.pause(LOOK_EVERY_S)
                self._look(inhibited=False)
        except (Cancelled, KeyboardInterrupt):  # Ctrl-C is the second if it comes while the daemon is asked
            # A trip that was seen to fail has failed, however the test ends.
            if not (answers.stayed_live and self._response and self._response.seconds is not None):
                raise
            response = self._response
        if answers.silent:
            self._show([f"Not seen to answer: {', '.join(output.name for output in answers.silent)}"])
        return self._result(response, answers.alarm(), answers.trip(), real=True)

    def _result(self, response: Response, alarm: bool | None, trip: bool | None, *, real: bool) -> Bump:
        reading = gas.rounded(response.furthest)
        test = BumpTest(self._target.gas, reading, response.seconds, alarm, trip, real, response.fault())
        return Bump(self._channel.signature, time.time(), self._channel.unit, test)

    def _watch_response(self, *, inhibited: bool) -> Response:
        """Have the gas applied, and follow the reading until the sensor has passed or failed."""
        began = self._apply_gas(inhibited=inhibited)
        response = self._response = Response(self._target, self._allowed_s, self._clean)
        while True:
            value = self._look(inhibited=inhibited)
            at = time.monotonic() - began
            response.see(at, value)
            if response.is_over(at):
                return response
            self._session.terminal.pause(LOOK_EVERY_S)

    def _apply_gas(self, *, inhibited: bool) -> float:
        """Ask for the gas, and return the moment from which the response counts."""
        asked_at = time.monotonic()
        test_gas = amount(self._target.gas, self._channel.unit)
        gas.wait_for_enter(self._session, self._channel, f"Open the gas of {test_gas}", APPLY_WITHIN_S)
        began = time.monotonic()
        if not self._is_back(self._look(inhibited=inhibited)):
            if began - asked_at >= self._allowed_s / 2:
                raise UserError("The gas came before Enter, so there is no response time. Do both together.")
            began = asked_at  # the gas came before Enter, which must not flatter the sensor
        self._show([f"Keep the gas on. The sensor has {self._allowed_s:g} s."])
        return began

    def _look(self, *, inhibited: bool) -> float:
        verdict = self._session.ask().verdict
        shown = gas.shown_in(verdict, self._channel)
        self._answers.see(verdict)
        self._session.terminal.show_status(gas.live_text(self._channel, shown))
        return gas.reading_under_test(shown, inhibited=inhibited)

    def _try_sounders(self) -> bool | None:
        """Switch each sounder, and return whether all were read back. One that is on already proves nothing."""
        moved = [switch_for_test(self._session, each.name, SOUNDS_S).moved for each in self._answers.sounders]
        if False in moved:
            return False
        return True if moved and all(moved) else None

    def _is_back(self, value: float) -> bool:
        """Say whether a reading is about as it was before the gas, and clear of every limit."""
        is_past_a_limit = any(limit.breached_by(value) for limit in self._channel.limits)
        return not is_past_a_limit and self._target.past(value, self._clean) <= self._target.band

    def _end_inhibit_unattended(self) -> None:
        self._end_inhibit(LAG_S, 3 * LAG_S, attended=False)

    def _end_inhibit(self, quiet_s: float, within_s: float, *, attended: bool) -> None:
        """End the inhibit when the reading has been back for `quiet_s`, so that no gas that is left cuts power."""
        began = gas_seen_at = time.monotonic()
        with suppress(Cancelled):
            while (now := time.monotonic()) - began < within_s:
                shown = gas.shown_in(self._session.ask().verdict, self._channel)
                value = gas.number_in(shown)
                if not shown.inhibited_s:
                    return
                if value is None or not self._is_back(value):
                    gas_seen_at = now
                elif now - gas_seen_at >= quiet_s:
                    gas.end_inhibit(self._session, self._channel)
                    return
                if attended:
                    self._session.terminal.show_status(gas.live_text(self._channel, shown))
                    self._session.terminal.pause(LOOK_EVERY_S)
                else:  # the terminal may have gone, and its error must not leave the channel inhibited
                    time.sleep(LOOK_EVERY_S)
        gas.show_running_inhibit(self._session, self._channel, "The gas is not seen to be gone")
