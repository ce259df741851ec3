"""What the words on a text line mean. Everything here is in lower case."""

import re
from enum import Enum, auto
from functools import lru_cache


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


ERRORS = _set("error errors err errno fault faults faulty fail failed failure")
FAULTS = ERRORS | _set("timeout invalid broken dead disconnected offline missing stale uncalibrated")
WARMING = _set("warming warmup preheat preheating heating initializing initialising stabilizing")
MODES = _set("calibrating zeroing purging testing simulated simulation demo")
SETTINGS = MODES | _set(
    "zero span cal calib calibration calibrate baseline offset gain ref reference threshold thresholds thresh"
    " limit limits setpoint target range default config setting settings set test example maintenance"
)
STATISTICS = _set("max maximum min minimum peak avg average mean twa stel last previous prev delta raw adc")
# "Limit exceeded" and "calibration due" speak of a limit or a calibration, and do not give one.
COMPARISONS = _set("exceeded exceeds exceeding above below over under within reached due overdue")
ALARMS = _set(
    "alarm alert warning warn caution danger dangerous unsafe hazard critical emergency evacuate leak high low"
    " detected"
)
PLAIN = ALARMS | COMPARISONS
PLAIN |= _set(
    "ok fine poor stable sensors arrived"
    " good safe normal clear clean moderate elevated rising falling ready got received recv rx tx sent sending"
    " data packet message msg payload json status reading readings read measured sample value values level"
    " concentration current now new gas methane air sensor lora serial loop info debug i d w utc"
    " the is of from with at in on off to and too no yes true false none"
)
# A fault of one of these says nothing of a gas sensor.
PARTS = _set(
    "temp temperature hum humidity rh pressure dew heat dht dht11 dht22 bme280 wifi mqtt http ntp gps rtc sd"
    " display upload battery signal relay fan buzzer led"
)
GASES = _set("ch4 co co2 o2 h2 h2s no2 so2 nh3 lpg smoke oxygen")
UNITS = _set(
    "ppm ppmv ppb vol lel percent mg ug c f k deg degc degf celsius rh pa hpa kpa mbar v mv volts ma ohm counts"
    " fpm cfm mph s ms db dbm"
)
KNOWN = FAULTS | WARMING | SETTINGS | STATISTICS | PLAIN | PARTS

# Each phrase counts as the word before it.
PHRASES = {
    "ok": r"\b(?:no|without) (?:error|fault)s?\b|无故障|正常|甲烷|瓦斯|浓度",
    "fault": r"\bnot[ _](?:ok|valid|connected|found|responding)\b|\bno (?:response|reply|data)\b"
    r"|\btimed out\b|故障|错误",
    "warming": r"\bwarm[ _-]up\b|\bnot[ _]ready\b|预热",
    "limit": r"\b(?:alarm|warn|warning|trip)[ _](?:level|point|at)s?\b|阈值|上限|下限|报警值",
    "calibrating": r"校准|标定|零点",
    "alarm": r"危险|超限|警告|报警",
    "above": r"(?<= )[<>](?= [a-z])",
}
PHRASE = re.compile("|".join(f"(?P<{word}>{phrase})" for word, phrase in PHRASES.items()))


class Mark(Enum):
    """Why the numbers beside some words are not good readings."""

    FAULT = auto()
    WARMING = auto()
    SETTING = auto()
    STATISTIC = auto()


@lru_cache(maxsize=1024)
def words_of(text: str) -> frozenset[str]:
    """Return the text's words, with each known phrase replaced by one word."""
    text = re.sub(r"(?<=sensor)(?=error|fault|status)|(?<=error)(?=code)", " ", text)  # as in sensorError
    return frozenset(re.findall(r"[^\W\d_][^\W_]*", PHRASE.sub(lambda found: f" {found.lastgroup} ", text)))


def mark_of(words: frozenset[str]) -> Mark | None:
    """Return what these words say against the numbers beside them, or None."""
    if words & FAULTS:
        return Mark.FAULT
    if words & WARMING:
        return Mark.WARMING
    if words & MODES or (words & SETTINGS and not words & COMPARISONS):
        return Mark.SETTING
    return Mark.STATISTIC if words & STATISTICS and not words & COMPARISONS else None


def unknown(words: frozenset[str]) -> set[str]:
    """Return the words that may be anything: a place, a unit, or "zero" in another language."""
    return {word for word in words - KNOWN if not re.fullmatch(r"mq\d*", word)}


def is_unit(word: str) -> bool:
    return word in UNITS or (bool(re.search(r"[%‰°*/]", word)) and not words_of(word) & ALARMS)
