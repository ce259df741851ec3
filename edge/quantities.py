"""What Firedamp knows about the usual mine quantities, and the names that they go by."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple

Side = Literal["high", "low"]


@dataclass(frozen=True)
class Quantity:
    """Something that a mine measures, such as methane or air speed."""

    unit: str
    danger: Side | None
    fresh_air: float  # in `unit`, as are `drift`, `band` and `step`
    aliases: str = ""
    drift: float | None = None  # how far below zero a healthy sensor may read
    flammable: bool = False  # and watched for that; CO and H2S are watched as poisons
    band: tuple[float, float] | None = None  # what a mine's air can have, where that is not 0 to 100 %vol
    step: float = 0.1  # the last digit of a usual sensor

    @property
    def is_gas(self) -> bool:
        return self.unit in ("ppm", "%vol")


QUANTITIES = {
    "ch4": Quantity(
        "%vol", "high", 0.25, "methane firedamp metan metano 甲烷 瓦斯", drift=0.2, flammable=True, step=0.01
    ),
    "co": Quantity(
        "ppm", "high", 2, "carbon_monoxide tlenek_węgla monóxido_de_carbono 一氧化碳", drift=5, step=1
    ),
    "co2": Quantity(
        "%vol",
        "high",
        0.05,
        "carbon_dioxide dwutlenek_węgla dióxido_de_carbono 二氧化碳",
        drift=0.05,
        step=0.01,
    ),
    "h2s": Quantity(
        "ppm",
        "high",
        0.5,
        "hydrogen_sulfide hydrogen_sulphide siarkowodór sulfuro_de_hidrógeno ácido_sulfhídrico 硫化氢",
        drift=2,
    ),
    "o2": Quantity("%vol", "low", 20.8, "oxygen tlen oxígeno 氧气 氧", band=(0, 23.5)),
    "n2": Quantity("%vol", None, 78.1, "nitrogen azot nitrógeno 氮气"),
    "h2": Quantity("ppm", "high", 1, "hydrogen wodór hidrógeno 氢气", flammable=True, step=1),
    "no": Quantity("ppm", "high", 0.1, "nitric_oxide 一氧化氮"),
    "no2": Quantity("ppm", "high", 0.1, "nitrogen_dioxide dwutlenek_azotu dióxido_de_nitrógeno 二氧化氮"),
    "so2": Quantity("ppm", "high", 0.1, "sulfur_dioxide sulphur_dioxide dióxido_de_azufre 二氧化硫"),
    "nh3": Quantity("ppm", "high", 0.1, "ammonia amoniak amoníaco 氨气 氨"),
    "c2h2": Quantity("ppm", "high", 0.1, "acetylene acetylen acetileno 乙炔", flammable=True),
    "c2h4": Quantity("ppm", "high", 0.1, "ethylene etylen etileno 乙烯", flammable=True),
    "c2h6": Quantity("ppm", "high", 1, "ethane etan etano 乙烷", flammable=True),
    "air_speed": Quantity(
        "m/s",
        "low",
        1.9,
        "wind_speed wind anemometer airspeed windspeed air_velocity prędkość_powietrza velocidad_del_aire 风速",
        band=(-25, 25),
        step=0.01,
    ),
    "airflow": Quantity("m3/s", "low", 20, "air_flow air_quantity 风量", band=(-2000, 2000)),
    "temperature": Quantity("°C", "high", 21.5, "temp air_temperature temperatura 温度", band=(-20, 70)),
    "humidity": Quantity("%", None, 60, "rh relative_humidity wilgotność humedad 湿度", band=(1, 105)),
}
GASES = frozenset(name for name, quantity in QUANTITIES.items() if quantity.is_gas)

# "No" is a number or a denial, unless it is the whole name, or begins it as a formula does.
NITRIC_OXIDE = re.compile(r"no\s*$|NO(?![A-Za-z.]|[\W_]*\d)")
NUMBER_WORD = re.compile(r"(?<![^\W_])(no|No|NO)(?![^\W_])|(?<=[a-z0-9])No(?![a-z])")
# Beside a gas, these words make the name something other than its concentration.
NOT_THE_GAS = re.compile(
    r"^(alarm|alert|warning|trip|limit|threshold|setpoint|sp|status|state|quality|flag|fault|error|id|unit|units"
    r"|raw|adc|mv|ma|volts?|voltage|zero|span|std|sd|stdev|rate|rise|ratio|make|flow|flux|emission|pressure"
    r"|deficiency|ltd)\d*$"
    r"|报警|断电|阈值|上限|下限|状态|压力|流量|涌出|抽采|化|臭"
)
# Many things have a temperature or a speed, so only these words leave it the air's.
STILL_THE_AIR = re.compile(
    r"[a-z]?\d*|[a-z]{1,3}\d+|air|ambient|dry|bulb|sensor|level|value|reading|pv|avg|average|mean|min|max"
    r"|deg[cf]?|ms|mps|fpm|pct|face|heading|intake|return|main|district|belt|shaft|roof|corner|roadway|longwall"
    r"|maingate|tailgate|([a-z]?\d|号|回风|进风|总|巷|工作面|掘进|上隅角|井下|环境|空气|相对|平均|传感器|值)+"
)


@lru_cache(maxsize=4096)
def slug(text: str) -> str:
    """Return a name in small letters and underscores: 'Wind speed' gives wind_speed, and 'CH₄' gives ch4.

    Accents are dropped, since people often omit them.
    """
    letters = (c for c in unicodedata.normalize("NFKD", text) if unicodedata.category(c) != "Mn")
    return re.sub(r"[\W_]+", "_", unicodedata.normalize("NFC", "".join(letters)).casefold()).strip("_")


ALIASES = {slug(alias): name for name, q in QUANTITIES.items() for alias in (name, *q.aliases.split())}


def quantity_name(name: str) -> str:
    """Return the usual name of the quantity that `name` stands for, or else `name` as a slug."""
    bare = re.sub(r"_?(concentration|conc|浓度|含量)$", "", slug(name))
    return ALIASES.get(bare, slug(name))


def known_quantity(name: str) -> Quantity | None:
    """Return the quantity that a whole name stands for, if Firedamp knows it."""
    return QUANTITIES.get(quantity_name(name))


def channel_name(text: str) -> str:
    """Return a column's name as a channel's: a gas's formula in any language, or else a slug."""
    quantity = known_quantity(text)
    return quantity_name(text) if quantity and quantity.is_gas else slug(text)


def spelled_as(text: str, known: Collection[str]) -> str:
    """Return the one of `known` that has the same letters as `text`, composed or decomposed, or else `text`."""
    if text in known:
        return text
    composed = unicodedata.normalize("NFC", text)
    return next((each for each in known if unicodedata.normalize("NFC", each) == composed), text)


class Mentions(NamedTuple):
    """What the words of a longer name, such as ch4_return, say."""

    quantities: frozenset[str]
    other_words: list[str]
    is_doubtful: bool  # co_2 is the second CO head, or CO2; no_1 is a gas, or a number

    @property
    def gases(self) -> frozenset[str]:
        return self.quantities & GASES


def mentions(name: str) -> Mentions:
    """Split a name into the quantities that it mentions, and its other words."""
    text = slug(re.sub(r"(?<=[a-z0-9])(?=[A-Z][a-z])", "_", name))  # CamelCase has words too
    is_doubtful = bool(re.search(r"(?<![a-z])(co_2|no_\d)", text))
    found = set()
    for alias in sorted(ALIASES, key=len, reverse=True):
        if alias in text:
            text, count = re.subn(_pattern(alias), "_", text)
            if count:
                found.add(ALIASES[alias])
    return Mentions(frozenset(found), [word for word in text.split("_") if word], is_doubtful)


def _pattern(alias: str) -> str:
    """Return a regular expression that finds a quantity's alias in a slug."""
    if not alias.isascii():
        return alias  # Chinese puts no space between words
    if alias[-1].isdigit() and len(alias) > 2:
        suffix = "[a-z]*"  # ch4roof is methane
    elif len(alias) > 3:
        suffix = r"\d*"  # and so is methane2
    else:
        suffix = ""  # but co1 may be anything
    return rf"(?<![a-z0-9]){alias}{suffix}(?![a-z0-9])"


def quantity_in(name: str) -> str | None:
    """Return the usual name of the one quantity that a name such as CH4_Avg is a reading of, or None.

    ch4_status, wind_direction and motor_temperature mention a quantity, but are readings of something else.
    """
    name = unicodedata.normalize("NFKC", name).strip()
    name = re.sub(r"[(\[].*?[)\]]", " ", name)  # a unit, or what a raw signal responds to, as in PT08.S1(CO)
    if not NITRIC_OXIDE.match(name):
        name = NUMBER_WORD.sub(" ", name)
    if known_quantity(name):
        return quantity_name(name)
    found = mentions(name)
    if len(found.quantities) != 1 or found.is_doubtful:
        return None
    [quantity] = found.quantities
    if quantity in GASES:
        is_reading = not any(map(NOT_THE_GAS.search, found.other_words))
    else:
        is_reading = all(map(STILL_THE_AIR.fullmatch, found.other_words))
    return quantity if is_reading else None


def gas_named_in(name: str) -> Quantity | None:
    """Return the one gas that a name mentions. It is for a name whose unit shows that it is a concentration."""
    gases = mentions(name).gases
    return QUANTITIES[min(gases)] if len(gases) == 1 else None
