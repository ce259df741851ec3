"""The link of [updates]. It is the only one that carries anything inward, and that is only signed models."""

from contextlib import suppress

from edge.control import LinkReport
from edge.errors import UserError
from edge.monitor.verdict import Verdict
from edge.surface.link import Link, Site
from edge.surface.mqtt.settings import MqttSettings
from edge.surface.updates.checker import Checker, trouble_in
from edge.surface.updates.listener import Listener
from edge.surface.updates.settings import UpdateSettings
from edge.text import comma_list
from edge.updates.keys import key_name
from edge.worker import Worker


class UpdatesLink(Link[UpdateSettings]):
    """Takes signed models from the broker of [mqtt]. With no broker, it only reports on the keys."""

    settings_type = UpdateSettings
    uses_broker = True

    def __init__(self, settings: UpdateSettings, site: Site) -> None:
        """Make the checker and the listener.

        An unreadable key is not refused, as it is no reason to leave the air unwatched.
        """
        super().__init__(settings, site)
        self._checker = Checker(settings, site)
        self._listener = None
        self._workers = [self._checker.worker]
        if isinstance(site.broker, MqttSettings):
            self._listener = Listener(site.broker, site, self._checker)
            self._workers.append(self._listener.worker)

    def describe(self) -> list[str]:
        source = f"{self._listener.topic} or a console" if self._listener else "a console"
        lines = [f"Updates: only signed models are taken, from {source}"]
        with suppress(UserError):  # the trouble says why
            keys = zip(self.settings.trust, self.settings.read_keys(self.site.folder), strict=True)
            lines.append("Trusted: " + comma_list([f"{name} ({key_name(key)})" for name, key in keys], 64))
        if trouble := trouble_in(self.settings, self.site):
            lines.append(f"From here, {trouble}")
        return lines

    def start(self) -> None:
        self._checker.facts = self.facts
        for worker in self._workers:
            if not worker.is_running():  # it is, if an earlier start failed halfway
                worker.start()

    def offer(self, verdict: Verdict) -> None:
        """Do nothing, since this link carries no verdicts."""

    def note_reload(self) -> None:
        self._checker.note_reload()

    def report(self) -> LinkReport:
        troubles = [self._checker.trouble, *(worker.trouble() for worker in self._workers)]
        state = "signed models, from a console only"
        if listener := self._listener:
            state = f"{'listening' if listener.is_listening else 'not listening'} on {listener.topic}"
            troubles.append(listener.trouble)
        if update := self.facts.update:
            state += f"; {update.sentence()}"
        return LinkReport("updates", state, "; ".join(text for text in troubles if text))

    def workers(self) -> list[Worker]:
        return self._workers

    def stop(self) -> None:
        self._checker.close()
        if self._listener:
            self._listener.stop()
