"""A config in words: what `edge-daemon check` prints."""

from pathlib import Path

from edge.config.gateway import no_heartbeat
from edge.config.limit_table import limit_lines
from edge.config.loaded import load_strictly
from edge.monitor.grader import Grader
from edge.text import columns


def check_lines(path: Path) -> list[str]:
    loaded = load_strictly(path)
    config, grader, forecaster = loaded.config, loaded.grader, loaded.forecaster
    devices = [["device", "driver", "at", "stale after", "warm-up"]]
    for name, device in config.devices.items():
        devices.append(
            [name, device.driver, device.location(), f"{device.stale_s:g} s", f"{device.warmup_s:g} s"]
        )
    outputs = [["output", "role", "at", "channels"]]
    for o in config.outputs.values():
        outputs.append(
            [
                o.name,
                o.role + ", manual reset" * o.manual,
                f"{o.device} relay {o.relay}",
                " ".join(sorted(o.channels)),
            ]
        )
    return [
        *columns(devices),
        "",
        *limit_lines(config.channels.values()),
        "",
        *([*columns(outputs), *filter(None, [no_heartbeat(config)]), ""] if config.outputs else []),
        *(_model_lines(grader) if grader else ["No model: the limits work alone."]),
        *(
            [f"Forecast: the highest {forecaster.target.name} within {forecaster.horizon.horizon_s:g} s."]
            if forecaster
            else []
        ),
        "",
        *(line for link in loaded.make_links().values() for line in [*link.describe(), ""]),
        f"{path} is valid. Latency budget {config.settings.latency_budget_ms:g} ms; state in {config.state_dir}",
    ]


def _model_lines(grader: Grader) -> list[str]:
    def listed(labels: frozenset[str]) -> str:
        return ", ".join(label for label in grader.model.labels if label in labels) or "none"

    rows = [["model input", "unit", "from"]]
    for wanted, feed in zip(grader.model.card.inputs, grader.feeds, strict=True):
        sources = [name + f" x {to.scale:g}" * (to.scale != 1) for name, to in feed.sources.items()]
        rows.append(
            [
                wanted.name,
                wanted.unit,
                "the worst of " * (len(sources) > 1) + ", ".join(sources) or "a constant",
            ]
        )
    return [
        *columns(rows),
        f"Classes that warn: {listed(grader.warning)}. Classes that alarm: {listed(grader.alarm)}.",
    ]
