"""The safety rules, written again from the manual. It imports nothing of the product.

It knows what was sent, and watches the board's own coils. From a verdict it learns only which numbered frame
and which console's request have been taken up, and what the verdict claims.
"""

import math

from tests.simulation.duties import Duties
from tests.simulation.record import missing_from
from tests.simulation.wires import LAMP, SIREN, TRIP

# Where power may return below, where it sounds, where power is cut, and full scale.
METHANE = {"cn": (1.0, 1.0, 1.5, 5), "warning": (1.0, 1.5, 1.5, 5), "loose": (3, 4, 4, 5)}
CO = (24, 24, 24, 2000)
STALE_S = 5
DAMAGE_S = 2
INHIBIT_KEEPS_POWER_S = 1800
MARKED = {"ch4": 0.9, "co": 20}  # a rise that ends a hush, under any of these limits
HUSH_S = {"ack": 600, "silence": 300}
SWITCH_S = 2.0  # from a reading to its relay
IN_FLIGHT_S = 1.0  # a write that was decided before the air changed may still arrive
WATCHDOG_OPENS_S = 7.0
HANG_IS_A_FAULT_S = 10
TIE_S = 0.01  # the daemon rounds its times, so either may come first
LOOK_S = 0.25  # how late it can notice that an inhibit has run out


class Channel:
    def __init__(self):
        self.value = None  # a number, "nan" or a damaged one; None if there is none yet
        self.clear_since = self.damaged_since = self.inhibited_since = math.inf
        self.inhibited_until = self.peak = self.hushed_until = self.hushed_at = -math.inf
        self.was_high = False


class Oracle:
    """Follows one history, and raises AssertionError when the gateway breaks a rule."""

    def __init__(self, world):
        self.may_be_locked = self._lamp_may_be_forgotten = False
        self._world = world
        self._site = world.site
        self._duties = Duties(world)
        self._config = None
        self._verdict = None
        self._running = False
        self._channels = {}
        self._requests = {}
        self._failed = set()
        self._taken = -1  # the last frame's number
        self._calibrated = None  # which head
        self._since = {}  # when each lasting condition began
        self._return_allowed_at = self._excused_until = self._powered_at = self._tested_until = -math.inf
        self._changed_at = -math.inf
        self._disturbed_at = self._board_troubled_at = self._heard_at = -math.inf

    @property
    def _now(self):
        return self._world.scheduler.now

    def face_is_powered(self):
        board = self._world.board
        return board.coils[TRIP] and (board.watchdog_is_closed() or not self._site.heartbeat)

    def relays_are_called_sound(self):
        return all(cause["kind"] != "unswitched" for cause in self._verdict["causes"])

    # What the world tells it.

    def started(self, config, calibrated):
        self._running = True
        self._verdict = None
        self._tested_until = -math.inf
        was_high = self._duties.has("alarm", "ch4")
        self._channels = {"ch4": Channel(), "co": Channel()}
        self._channels["ch4"].was_high = was_high and self._duties.has("high")
        self._duties.started()
        if not self._duties.card_takes_state():
            self._duties.add("lock if the card stays so")
            self.may_be_locked = True
        if self._duties.has("calibration", config.head) and not calibrated:
            self._config = self._config._replace(trips_on_methane=config.trips_on_methane)
            self._lock("ch4")
        self.may_be_locked |= self._calibrated is not None
        if not calibrated:
            self._duties.end("calibration")
        self._configure(config)
        self._disturb()

    def stopping(self):
        self._running = False
        self._stop_asked_at = self._now
        self._disturb()

    def stopped(self, unreleased):
        coils = self._world.board.coils
        if coils[TRIP] or coils[SIREN]:
            assert unreleased, "rule 8: the daemon stopped with a relay energised, and said nothing"
        if max(self._board_troubled_at, self._world.process.paused_until) < self._stop_asked_at:
            assert not any(coils[:LAMP]), "rule 8: a stop left a relay energised"
            # A lamp that has left the config is known only from the journal.
            assert not coils[LAMP] or self._lamp_may_be_forgotten, "rule 8: a stop left the lamp energised"

    def ended(self, power_cut):
        # A crash just after a change may leave the card's state older than the spare's, and that locks.
        unsaved = self._running and self._now - self._changed_at < 1
        self.may_be_locked |= unsaved or not self._duties.card_has_kept_up()
        self._lamp_may_be_forgotten |= self._duties.journal_has_failed() or (
            unsaved and not self._board_is_sound(3)
        )
        self._duties.ended(power_cut)
        self._running = False
        self._ended_at = self._now
        self._since = {}
        self._disturb()

    def released(self):
        if self._board_troubled_at < self._ended_at:
            assert not any(self._world.board.coils[:LAMP]), (
                "rule 8: a relay is still energised after the daemon's exit"
            )

    def browned_out(self):
        self._since.pop("siren", None)
        self._disturb()

    def state_spoilt(self, older=False):
        self._duties.state_spoilt(older)
        self.may_be_locked = True

    def asked(self, by, command, seconds, config):
        self._requests[by] = command, seconds, config

    def will_be_refused(self, by):
        del self._requests[by]

    def request_failed(self, by):
        self._failed.add(by)

    def verdict(self, verdict):
        self._verdict = verdict
        if verdict["events"] or verdict["state"] != "ok":
            self._changed_at = self._now
        self._follow_time()
        number = verdict["channels"]["n"]["value"]
        if number is not None and number > self._taken:
            skipped = verdict["skipped"]["frames"] if verdict["skipped"] else 0
            for each in range(max(self._taken + 1, int(number) - skipped), int(number) + 1):
                self._hear(*self._world.node.sent[each])
            self._taken = int(number)
            self._heard_at = self._now
        for event in verdict["events"]:
            if event["by"] in self._requests and event["kind"] != "refused":
                assert event["by"] not in self._failed, (
                    "a request ran after its console was told that it failed"
                )
                self._obey(event["by"], *self._requests.pop(event["by"]))
        self._follow_time()
        self._judge_verdict(verdict)

    def coil_changed(self, coil, on, commanded):
        now = self._now
        trip = self._world.board.coils[TRIP]
        self._follow_time()
        in_flight = now - max(self._return_allowed_at, self._paused_in_flight()) <= IN_FLIGHT_S
        if coil == TRIP and on:
            assert in_flight, f"rule 8: the trip was energised without proof: {self._objections()}"
            self._powered_at = now
        elif coil == TRIP:
            # One that has only just returned is not yet read back, so it must still meet the restore level.
            fair = not commanded or now <= self._excused_until or now - self._powered_at < SWITCH_S
            assert fair, "the power was cut for no reason"
            if commanded and now - self._powered_at > SWITCH_S and self._board_is_sound(3) and self._running:
                self._duties.add("cut", self._now)
        elif trip and not in_flight:
            self._since.setdefault("the watchdog closed", now)

    def look(self):
        """Check the coils against what has been so for long enough."""
        self._follow_time()
        self._duties.follow(self._running and not self._is_paused())
        coils = self._world.board.coils
        steady = self._running and not self._is_paused()
        off = self.must_be_off()
        if self._lasted("off", steady and off and self._board_is_sound(0)) > SWITCH_S:
            assert not coils[TRIP], f"rule 8: the trip is energised in spite of {off}"
        if self._lasted("face", steady and off and self._site.heartbeat) > WATCHDOG_OPENS_S:
            assert not self.face_is_powered(), (
                f"rule 8: the heartbeat keeps the face powered in spite of {off}"
            )
        if "the watchdog closed" in self._since:
            still = steady and self.face_is_powered() and self._objections()
            assert self._lasted("the watchdog closed", still) < 0.1, (
                f"rule 8: the heartbeat restored power: {still}"
            )
        if self._lasted("siren", steady and self._must_sound() and self._board_is_sound(0)) > SWITCH_S:
            assert coils[SIREN], "rule 1: there is an alarm, and the siren is silent"
        if self._lasted("hang", steady and self._world.disk.hung_since < math.inf) > HANG_IS_A_FAULT_S:
            assert self._verdict["fault"], "rule 9: a write hangs, and that is no fault"
        if self._lasted("dead board", steady and self._world.board.mode in ("cut", "echoes", "mute")) > 5:
            assert self._verdict["fault"], "rule 8: the board cannot be read, and that is no fault"
        if (
            self._lasted("node", steady and self._world.node.mode == "ok") > 3
            and self._now > self._disturbed_at + 5
        ):
            assert self._now - self._heard_at < 2, "rule 1: frames are sent, and none is judged"

    def audit(self, journal):
        """Check the journal at the end of a history."""
        missing = missing_from(journal, self._duties.for_the_record())
        assert not missing, f"rule 9: the journal lacks {missing}"

    # The rules.

    def _levels(self, name):
        return METHANE[self._config.limits] if name == "ch4" else CO

    def _tripping(self):
        return ["ch4", "co"] if self._config.trips_on_methane else ["co"]

    def _hear(self, sent_at, values):
        for name, channel in self._channels.items():
            value = channel.value = values[self._config.head if name == "ch4" else name]
            restore, alarm, _, top = self._levels(name)
            is_damaged = isinstance(value, str) and value != "nan"
            channel.damaged_since = min(channel.damaged_since, self._now) if is_damaged else math.inf
            is_number = not isinstance(value, str) and value > -0.1
            if is_number and value >= alarm and value > channel.peak and value < top:
                channel.peak = value
                self._duties.add("peak", (name, value, self._now))
            if sent_at < channel.inhibited_until + TIE_S:
                if not self._is_inhibited(name):  # the daemon may count this frame or not
                    if not self._duties.has("latched", name):
                        self._duties.end("alarm", name)
                    self.may_be_locked = True
                    channel.clear_since = min(channel.clear_since, sent_at)
                    self._excuse()
                channel.was_high = False
                self.may_be_locked |= is_number and value < 0.1
                self._duties.end("high")
                continue
            channel.clear_since = (
                min(channel.clear_since, sent_at) if is_number and value < restore else math.inf
            )
            if is_number:
                self._hear_number(name, channel, value)
            elif not is_damaged:
                self._cut(name)

    def _hear_number(self, name, channel, value):
        restore, alarm, cut, top = self._levels(name)
        fell = name == "ch4" and value < 0.1
        if value >= top or (fell and channel.was_high):
            self._duties.add("latched", name)
            self._duties.add("alarm", name)
            self._lock(name)
        self.may_be_locked |= fell
        if fell:
            self._excuse()
        if value >= top:
            return
        channel.was_high = value >= restore
        if name == "ch4":
            if channel.was_high:
                self._duties.add("high")
            else:
                self._duties.end("high")
        if value >= alarm:
            self._duties.add("alarm", name)
        elif not self._duties.has("latched", name):
            self._duties.end("alarm", name)
        if value >= cut:
            self._cut(name)
            if self._site.manual:
                self._lock(name)

    def _cut(self, name):
        if name in self._tripping():
            self._channels[name].clear_since = math.inf
            self._duties.add("hold", name)
            self._excuse()

    def _lock(self, name=None):
        self.may_be_locked = True
        if name is None or name in self._tripping():
            self._duties.add("lock")
        self._excuse()

    def _obey(self, by, command, seconds, config):
        self._duties.add("action", by)
        methane = self._channels["ch4"]
        if command in HUSH_S:
            for channel in self._channels.values():
                channel.hushed_until = max(channel.hushed_until, self._now + HUSH_S[command])
                is_number = isinstance(channel.value, int | float)
                channel.hushed_at = max(channel.value, channel.peak) if is_number else math.inf
        if command in ("ack", "reset"):
            for name in self._channels:
                if self._is_good(name) and self._duties.has("latched", name):
                    self._duties.end("latched", name)
                    if self._channels[name].value < self._levels(name)[1]:
                        self._duties.end("alarm", name)
        if command == "reset" and all(map(self._has_held, self._tripping())):
            self._duties.end("lock")
            self._duties.end("lock if the card stays so")
        elif command == "inhibit" and (seconds or self._is_inhibited("ch4")):
            methane.inhibited_until = self._now + seconds
        elif command == "test":
            self._tested_until = self._now + seconds - TIE_S
        elif command == "calibrate":
            if (
                self._calibrated is None
                and self._duties.has("alarm", "ch4")
                and config.head == self._config.head
            ):
                self._lock("ch4")
            self._calibrated = config.head
            self.may_be_locked = True
            if config.head == self._config.head:
                self._duties.end("calibration")
                self._duties.add("calibration", config.head)
            self._excuse()
        elif command == "reload":
            self._reload(config)

    def _reload(self, config):
        before = self._objections()
        if config._replace(lamp=False, baud=0) != self._config._replace(lamp=False, baud=0):
            self.may_be_locked = True
            self._disturb()
        was_cut = self.must_be_off() and not self._world.board.coils[TRIP]
        self._configure(config)
        if was_cut and "ch4 is not clear" in before and "ch4 is not clear" not in self._objections():
            self._lock()

    def _configure(self, config):
        old = self._config
        self._config = config
        methane = self._channels["ch4"]
        if old and old.head != config.head:
            methane.value = None
            methane.clear_since = math.inf
            methane.damaged_since = math.inf
            self._duties.end("calibration")
            self.may_be_locked = True
            if self._duties.has("alarm", "ch4"):
                self._lock("ch4")
        if old and old.limits != config.limits:
            methane.was_high, methane.hushed_at = False, math.inf  # the old limit's steps no longer apply
            self._duties.end("high")
            if not self._duties.has("latched", "ch4"):
                self._duties.end("alarm", "ch4")
            is_clear = self._is_good("ch4") and methane.value < self._levels("ch4")[0]
            methane.clear_since = min(methane.clear_since, self._now) if is_clear else math.inf
        if not config.trips_on_methane:
            self._duties.end("hold", "ch4")

    def _follow_time(self):
        now = self._now
        board = self._world.board
        if board.mode != "ok" or len([at for at in board.lost_at[-2:] if now - at < 2]) > 1:
            self._board_troubled_at = now
            self._excuse()
        if self._is_paused():
            self._disturb()
        if (
            self._world.node.mode == "unplugged"
            or now - self._heard_at > STALE_S - 1
            or now < self._tested_until
        ):
            self._excuse()
        silent = now - max(self._heard_at, self._disturbed_at) > STALE_S + 1
        for name, channel in self._channels.items():
            if self._is_inhibited(name):
                channel.inhibited_since = min(channel.inhibited_since, now)
                channel.clear_since = math.inf
                inhibited_s = now - channel.inhibited_since
                if inhibited_s > INHIBIT_KEEPS_POWER_S:
                    self._cut(name)
                elif inhibited_s > INHIBIT_KEEPS_POWER_S - 10:
                    self._excuse()
                continue
            if channel.inhibited_since < math.inf:  # its last reading counts again, and may be anything
                channel.inhibited_since = math.inf
                if self._is_good(name) and not self._duties.has("latched", name):
                    self._duties.end("alarm", name)  # the next frame says whether it is still due
                if not (self._is_good(name) and channel.value < self._levels(name)[0]):
                    self.may_be_locked = True
                    self._excuse()
                else:
                    channel.clear_since = now - LOOK_S
                    if channel.value < 0.1:  # a dead head, if there was gas before the inhibit
                        self._excuse()
            damaged_s = now - channel.damaged_since
            if self._running and (silent or damaged_s > DAMAGE_S + 0.1) and not self._is_paused():
                self._cut(name)
            elif damaged_s > DAMAGE_S - 0.5:
                self._excuse()
            if self._has_held(name):
                self._duties.end("hold", name)
        if not self._objections():
            self._return_allowed_at = now

    def _judge_verdict(self, verdict):
        failed = [cause for cause in verdict["causes"] if cause["kind"] in ("worker", "check")]
        assert not failed or self._now - self._disturbed_at < 1, (
            f"the daemon has failed: {verdict['reasons']}"
        )
        for name, channel in self._channels.items():
            if self._duties.has("alarm", name):
                assert verdict["alarm"], f"rules 1 and 4: the alarm of {name} is not in force"
            if not self._is_good(name) and not (
                name == "ch4" and self._now < channel.inhibited_until + TIE_S
            ):
                assert verdict["state"] != "ok" or self._now - self._heard_at > STALE_S - 0.5, (
                    f"rule 2: {name} is {channel.value}, and the state is ok"
                )
        if self._now - self._heard_at > STALE_S + 0.1:
            assert verdict["state"] != "ok", "rule 2: the readings are stale, and the state is ok"

    def _objections(self):
        """Return the reasons why the trip may not be energised now."""
        found = [] if self._running or self._stop_is_pending() else ["no daemon"]
        found += [f"{name} is not clear" for name in self._tripping() if not self._is_clear(name)]
        return found + self.must_be_off()

    def must_be_off(self):
        """Return the reasons why the trip must be released now."""
        found = [f"the hold of {name}" for name in self._tripping() if self._duties.has("hold", name)]
        if self._duties.has("lock"):
            found.append("a lock")
        if self._duties.has("lock if the card stays so"):
            found.append("a start that cannot save")
        if self._now < self._tested_until:
            found.append("a test")
        return found

    def _must_sound(self):
        for name, channel in self._channels.items():
            is_worse = self._is_good(name) and channel.value >= max(
                channel.hushed_at + MARKED[name], self._levels(name)[1]
            )
            if self._duties.has("alarm", name) and (self._now > channel.hushed_until or is_worse):
                return True
        return False

    def _is_good(self, name):
        value = self._channels[name].value
        is_number = isinstance(value, int | float) and -0.1 < value < self._levels(name)[3]
        return is_number and self._now - self._heard_at <= STALE_S and not self._is_inhibited(name)

    def _is_clear(self, name):
        return self._is_good(name) and self._channels[name].clear_since < math.inf

    def _has_held(self, name):
        return (
            self._is_clear(name) and self._now - self._channels[name].clear_since >= self._site.hold_s - TIE_S
        )

    def _is_inhibited(self, name):
        return self._now < self._channels[name].inhibited_until - TIE_S

    # Time and its slack.

    def _is_paused(self):
        return self._now < self._world.process.paused_until

    def _stop_is_pending(self):
        return self._world.process.alive and self._now - self._disturbed_at < 1

    def _paused_in_flight(self):
        """Return when a write that a pause held up may arrive, which is when the pause ends."""
        paused_until = self._world.process.paused_until
        return paused_until if paused_until - self._return_allowed_at < 8 + IN_FLIGHT_S else -math.inf

    def _board_is_sound(self, for_s):
        return self._board_troubled_at < self._now - for_s

    def _excuse(self):
        """Allow the gateway to cut the power for a while."""
        self._excused_until = self._now + 2 * SWITCH_S

    def _disturb(self):
        """Note a start, stop, pause or the like, after which the gateway needs a moment."""
        self._disturbed_at = self._now
        self._excuse()

    def _lasted(self, condition, holds):
        """Return for how long a condition has held with no break."""
        if not holds:
            self._since.pop(condition, None)
            return 0
        return self._now - self._since.setdefault(condition, self._now)
