"""Binding a model's or a forecast's inputs to channels by name and unit, and labels to alarms."""

from collections.abc import Sequence

from edge.config.acceptance import refuse_poor
from edge.config.binding import Binder
from edge.config.gateway import Config
from edge.config.schema import InputSettings, ModelSettings
from edge.errors import Mistakes, UserError, at, choices, closest
from edge.model.base import Model
from edge.model.card import Input, category_numbers
from edge.model.loading import load_model
from edge.monitor.plan.channel import Channel
from edge.monitor.plan.models import Feed, Forecaster, Grader
from edge.quantities import QUANTITIES, known_quantity, spelled_as
from edge.units import Conversion, NoConversion, conversion, gas_of_unit, usual_unit


def load_grader(config: Config, *, allow_poor: bool = False) -> Grader | None:
    """Load the config's model, if it has one, and bind it to the channels.

    Raises DamagedModel or PoorModel for a bad file, which a daemon outlives, and UserError for a bad config.
    """
    settings = config.settings.model
    if settings is None:
        return None
    grader = bind(load_model(config.path.parent / settings.path), settings, config, allow_poor=allow_poor)
    _ = grader.novelty  # made now, since the deciding loop must not wait for it
    return grader


def load_forecaster(config: Config, grader: Grader | None, *, allow_poor: bool = False) -> Forecaster | None:
    """Load the config's forecast, if it has one, and bind it to the channels. It raises as `load_grader` does."""
    settings = config.settings.forecast
    if settings is None:
        return None
    model = load_model(config.path.parent / settings.path)
    with at(config.path):
        if model.card.forecast is None:
            raise UserError(
                f"forecast.path: {settings.path} is a classifier; make a forecast with edge-train forecast"
            )
        if settings.grade and config.settings.model is None and "model" not in config.broken:
            raise UserError("forecast.grade needs a [model]; add one, or remove it")
        if not allow_poor:
            refuse_poor(model, config)
        wanted = [Input(name, unit, 0, 0) for name, unit in model.card.forecast.channels]
        feeds = _bind_inputs("forecast", wanted, settings.inputs, config)
        if len(feeds[0].sources) != 1:
            raise UserError(f"forecast.inputs.{wanted[0].name} is what is forecast; bind it to one channel")
    [target] = feeds[0].sources
    return Forecaster(model, feeds, config.channels[target], grader if settings.grade else None)


def bind(model: Model, settings: ModelSettings, config: Config, *, allow_poor: bool = False) -> Grader:
    """Bind a model's inputs to the config's channels, and its labels to warnings and alarms."""
    with at(config.path):
        if model.card.forecast:
            raise UserError(f"model.path: {settings.path} is a forecast; name it under [forecast]")
        if not allow_poor:
            refuse_poor(model, config)
        with Mistakes() as mistakes:
            with mistakes.at():
                feeds = _bind_inputs("model", model.card.inputs, settings.inputs, config)
                _refuse_outside_constants(model, feeds)
            warning, alarm = _label_sets(model, settings)
    return Grader(model, feeds, warning, alarm, hold_s=settings.hold_s, latch=settings.latch)


def _bind_inputs(
    section: str, inputs: Sequence[Input], given: dict[str, str | InputSettings], config: Config
) -> list[Feed]:
    """Return where each input's value comes from. `section` is "model" or "forecast", for errors."""
    names = [wanted.name for wanted in inputs]
    given = {spelled_as(name, names): settings for name, settings in given.items()}
    entries = {name: InputSettings() for name in names}
    for name, settings in given.items():
        entries[name] = InputSettings(channel=settings) if isinstance(settings, str) else settings
    binder = Binder(inputs, entries, config.channels, section)
    feeds = []
    with Mistakes(config.broken) as mistakes:
        strangers = [name for name in given if name not in names]
        for name in strangers:
            problem = f"the {section} has no such input; {choices(name, names)}"
            mistakes.add(UserError(problem), f"{section}.inputs.{name}")
        misspelt = {closest(name, names) for name in strangers}
        for wanted in inputs:
            if wanted.name not in misspelt:
                with mistakes.at(f"{section} input '{wanted.name}'"):
                    feeds.append(_feed(wanted, entries[wanted.name], binder, section))
    return feeds


def _label_sets(model: Model, settings: ModelSettings) -> tuple[frozenset[str], frozenset[str]]:
    """Return the labels that warn, and those that alarm."""
    warning, alarm = (
        frozenset(spelled_as(str(label), model.labels) for label in labels)
        for labels in (settings.warning, settings.alarm)
    )
    with Mistakes() as mistakes:
        for key, labels in (("warning", warning), ("alarm", alarm)):
            for label in sorted(labels.difference(model.labels)):
                problem = f"the model has no label '{label}'; {choices(label, model.labels)}"
                mistakes.add(UserError(problem), f"model.{key}")
    if both := warning & alarm:
        raise UserError(f"model: '{min(both)}' is in both `warning` and `alarm`; keep it in one")
    ranks = [(label in alarm, label in warning) for label in model.labels]
    if model.card.ordered and ranks != sorted(ranks):
        raise UserError(
            f"model: a more severe level would raise less than a milder one ({' < '.join(model.labels)}); "
            "end `alarm` with the last level, and put `warning` just before it"
        )
    return warning, alarm


def _feed(wanted: Input, settings: InputSettings, binder: Binder, section: str) -> Feed:
    if sum(key is not None for key in (settings.channel, settings.worst_of, settings.constant)) > 1:
        raise UserError("give only one of `channel`, `worst_of` and `constant`")
    unit = usual_unit(settings.unit, wanted.name) if settings.unit is not None else None
    if unit and wanted.unit and unit != usual_unit(wanted.unit, ""):
        raise UserError(f"the model takes it in {wanted.unit}, not {unit}; remove `unit`")
    if settings.constant is not None:
        return Feed(constant=_constant(wanted, settings.constant))
    if wanted.categories and not category_numbers(wanted.categories):
        raise UserError(
            f'it is a category; set it under [{section}.inputs], as {{ constant = "{wanted.categories[0]}" }}'
        )
    sources = _sources(wanted, settings, binder.channels_for(wanted), wanted.unit or unit, section)
    known = known_quantity(wanted.name)
    danger = wanted.danger or (known.danger if known else None)
    if len(sources) > 1 and danger is None:
        raise UserError("`worst_of` needs its dangerous side; export the model with --danger")
    return Feed(sources, lowest_is_worst=danger == "low")


def _sources(
    wanted: Input, settings: InputSettings, channels: list[Channel], unit: str | None, section: str
) -> dict[str, Conversion]:
    """Return each channel that feeds an input, with the conversion to the input's unit."""
    sources = {}
    known = known_quantity(wanted.name) or known_quantity(gas_of_unit(wanted.unit) or "")
    for channel in channels:
        name = channel.name
        if known and QUANTITIES.get(channel.quantity, known) != known:
            raise UserError(f"channel '{name}' measures {channel.quantity}; bind another channel")
        formula = channel.derivation.text() if channel.derivation else ""
        if wanted.derivation and wanted.derivation != formula:
            raise UserError(
                f"it was trained on {wanted.derivation}; declare '{name}' under [derived] in the same way"
            )
        if unit is None and channel.unit:
            raise UserError(
                f"the model does not say its unit, and channel '{name}' is in {channel.unit}; "
                f"export it with --unit {wanted.name}=UNIT, "
                f'or give that unit under [{section}.inputs], as {wanted.name} = {{ unit = "..." }}'
            )
        # A model that holds a spelling such as %UEG has always taken the channel's numbers as they are.
        has_own_spelling = unit != channel.unit == usual_unit(unit or "", "")
        lel = settings.lel or (channel.lel if has_own_spelling else None)
        try:
            sources[name] = conversion(channel.unit, unit or "", source_lel=channel.lel, target_lel=lel)
        except NoConversion:
            raise UserError(
                f"the model takes it in '{unit}', and channel '{name}' is in '{channel.unit}'; "
                "fix the channel's `unit`, or train in that unit"
            ) from None
    return sources


def _constant(wanted: Input, given: float | str) -> float:
    if wanted.categories:
        text = given if isinstance(given, str) else f"{given:g}"
        if wanted.code_of(text) not in wanted.codes():
            raise UserError(f"it has no category '{text}'; {choices(text, wanted.categories)}")
        return wanted.code_of(text)
    if isinstance(given, str):
        raise UserError("its `constant` is a number; remove the quotes")
    return given


def _refuse_outside_constants(model: Model, feeds: Sequence[Feed]) -> None:
    envelope = model.envelope
    with Mistakes() as mistakes:
        for name, feed, low, high in zip(
            model.channels, feeds, envelope.floor, envelope.ceiling, strict=True
        ):
            if feed.constant is not None and not low <= feed.constant <= high:
                problem = f"the model knows only {low:g} to {high:g}; check the `constant`"
                mistakes.add(UserError(problem), f"model.inputs.{name}")
