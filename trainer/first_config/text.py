"""The text of a first config."""

import math
from dataclasses import dataclass, field

from edge.config.marks import MARK
from edge.config.presets import load_preset
from edge.model.base import Model
from edge.model.summary import accepting_line, kind_of
from edge.model.trust import distrust_text
from trainer.first_config.entry import Entry, comment, mark_text, setting
from trainer.first_config.inputs import Wiring, is_harmless


@dataclass
class Draft:
    """All that goes into a first config."""

    sources: str  # the names of the files that it is made from
    preset: str
    wiring: Wiring
    devices: dict[str, Entry]
    model: Model | None
    model_path: str
    air: dict[str, float] = field(default_factory=dict)


def config_text(draft: Draft) -> str:
    """Return the draft as TOML, with its comments."""
    parts = [
        _opening(draft),
        _model_lines(draft, draft.model) if draft.model else [],
        *(_device_lines(name, entry) for name, entry in draft.devices.items()),
        _channel_lines(draft),
        _table(
            "derived", draft.wiring.derived, "The model was trained on these formulas. Each may have limits."
        ),
        comment(
            "There are no relays yet, so nothing sounds or cuts the power. See Outputs in docs/config.md."
        ),
        ["[simulation.values]", *comment("The steady air of --simulate. A real run does not use it.")]
        + [setting(name, value) for name, value in draft.air.items()],
    ]
    return "\n\n".join("\n".join(lines) for lines in parts if lines) + "\n"


def _opening(draft: Draft) -> list[str]:
    return [
        *comment(f"A first config, which edge-train init made from {draft.sources}."),
        *comment(
            "Each mark at the end of a line is something that only you can know. Check it, and delete the mark.",
            "`edge-daemon check` lists those that are left. docs/first-config.md explains them.",
        ),
        "",
        setting("limits", draft.preset),
        *comment(f"The places are {', '.join(load_preset(draft.preset).places)}."),
        '# place = "face"' + mark_text(["the place; with none, the strictest limits of all places apply"]),
    ]


def _model_lines(draft: Draft, model: Model) -> list[str]:
    section = kind_of(model)
    lines = [f"[{section}]", setting("path", draft.model_path)]
    if not model.card.forecast:
        lines += _label_lines(model)
    if model.card.distrust:
        lines.append(accepting_line(model))
    if draft.wiring.inputs:
        lines += _table(
            f"{section}.inputs", draft.wiring.inputs, "Any other input takes the channel of its name."
        )
    if not model.card.distrust:
        return lines
    return [
        *comment(distrust_text(model.card.distrust), "So it is switched off here."),
        f"# {MARK}: train a better {section}, or remove the first # of each line below to run this one anyway",
        *(f"# {line}" for line in lines),
    ]


def _label_lines(model: Model) -> list[str]:
    labels = model.labels
    if model.card.ordered:
        first_alarm = len(labels) - math.ceil(len(labels) / 3)
        return [
            *comment(f"Its levels are {' < '.join(labels)}."),
            setting("warning", labels[1:first_alarm], "the levels that warn"),
            setting("alarm", labels[first_alarm:], "the levels that sound the alarm"),
        ]
    alarm = [label for label in labels if not is_harmless(label)] or list(labels)
    return [
        *comment("Its labels have no order, so each is an alarm unless its name says that it is safe."),
        setting("warning", []),
        setting("alarm", alarm, "take out the harmless labels, and move the mild ones to `warning`"),
    ]


def _device_lines(name: str, entry: Entry) -> list[str]:
    return [
        f"[devices.{name}]",
        setting(
            "driver", "lines", "the driver; this one reads lines such as ch4=0.25,co=2 (docs/devices.md)"
        ),
        setting("port", f"/dev/serial/by-path/{MARK}-{name}", "the port"),
        *comment("A reading that is older than `stale_s` is a fault.", *entry.notes),
        setting("stale_s", entry.keys["stale_s"], *entry.marks),
    ]


def _channel_lines(draft: Draft) -> list[str]:
    entries = {sensor.name: sensor.entry for sensor in draft.wiring.sensors}
    about = "Each `range` is a guess: give the sensor's own, from its data sheet. Delete a channel that has no sensor."
    return _table("channels", entries, about)


def _table(name: str, entries: dict[str, Entry], about: str) -> list[str]:
    lines = [line for key, entry in entries.items() for line in entry.lines(key)]
    return [f"[{name}]", *comment(about), *lines] if lines else []
