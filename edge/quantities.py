"""What Firedamp knows about the usual mine quantities, and the names that they go by."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Literal

Side = Literal["high", "low"]


@dataclass(frozen=True)
class Quantity:
    """Something that a mine measures, such as methane or air speed."""

    unit: str
    danger: Side | None
    fresh_air: float  # in `unit`, as is `drift`
    aliases: str = ""
    drift: float | None = None  # how far below zero a healthy sensor may read
    flammable: bool = False  # and watched for that; CO and H2S are watched as poisons
    band: tuple[float, float] | None = None  # what a mine's air can have, where that is not 0 to 100 %vol

    @property
    def is_gas(self) -> bool:
        return self.unit in ("ppm", "%vol")


QUANTITIES = {
    "ch4": Quantity(
        "%vol", "high", 0.25, "methane firedamp metan metano 甲烷 瓦斯", drift=0.2, flammable=True
    ),
    "co": Quantity("ppm", "high", 2, "carbon_monoxide tlenek_węgla monóxido_de_carbono 一氧化碳", drift=5),
    "co2": Quantity("%vol", "high", 0.05, "carbon_dioxide dwutlenek_węgla dióxido_de_carbono 二氧化碳", 0.05),
    "h2s": Quantity(
        "ppm",
        "high",
        0.5,
        "hydrogen_sulfide hydrogen_sulphide siarkowodór sulfuro_de_hidrógeno ácido_sulfhídrico 硫化氢",
        drift=2,
    ),
    "o2": Quantity("%vol", "low", 20.8, "oxygen tlen oxígeno 氧气 氧", band=(0, 23.5)),
    "n2": Quantity("%vol", None, 78.1, "nitrogen azot nitrógeno 氮气"),
    "h2": Quantity("ppm", "high", 1, "hydrogen wodór hidrógeno 氢气", flammable=True),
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
    ),
    "airflow": Quantity("m3/s", "low", 20, "air_flow air_quantity 风量", band=(-2000, 2000)),
    "temperature": Quantity("°C", "high", 21.5, "temp air_temperature temperatura 温度", band=(-20, 70)),
    "humidity": Quantity("%", None, 60, "rh relative_humidity wilgotność humedad 湿度", band=(1, 105)),
}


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


def gas_named_in(name: str) -> Quantity | None:
    """Return the one gas that is a whole word of a longer name, such as ch4_return."""
    found = {
        quantity for quantity in map(known_quantity, slug(name).split("_")) if quantity and quantity.is_gas
    }
    return found.pop() if len(found) == 1 else None


def channel_name(text: str) -> str:
    """Return a column's name as a channel's: a gas's formula in any language, or else a slug."""
    quantity = known_quantity(text)
    return quantity_name(text) if quantity and quantity.is_gas else slug(text)
