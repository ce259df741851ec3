"""Journals with a history of starts and clock steps, from the real batcher and writer."""

from datetime import UTC, datetime

from edge.journal.batch import JournalBatcher
from edge.monitor.events import Event
from edge.monitor.verdict import ChannelVerdict, Verdict
from firmware_bridge.readings import Quality

DAY = datetime(2026, 3, 25, tzinfo=UTC).timestamp()
HOUR = 3600


class Recorder:
    """A gateway with one channel and a clock that can be set. It gives a verdict every 25 s."""

    def __init__(self, journal, clock=DAY):
        journal._db.execute("PRAGMA synchronous = OFF")
        self.journal = journal
        self.start(clock)

    def start(self, clock):
        self.clock = clock
        self._uptime_s = 0.0
        self._batcher = JournalBatcher()
        self._events = [Event("start", "started")]

    def note(self, kind, text):
        self._events.append(Event(kind, text))

    def run(self, seconds, value=0.2, unit="%vol", name="ch4"):
        events, batches = [], []
        for _ in range(seconds // 25):
            channels = {name: ChannelVerdict(value, unit, Quality.GOOD, 0, 0, False)}
            flags = dict.fromkeys(("warning", "fault", "alarm", "sounding", "simulated"), False)
            verdict = Verdict(
                seq=0, time=self.clock, state="ok", label=None, model_status=None, channels=channels,
                outputs={}, events=tuple(self._events), **flags,
            )  # fmt: skip
            new, batch = self._batcher.note(self._uptime_s, verdict)
            events += new
            batches += [batch] if batch else []
            self._events = []
            self._uptime_s += 25
            self.clock += 25
        self.journal.write(events, batches)

    def thin(self, times):
        for _ in range(times):
            self.journal.make_room()
