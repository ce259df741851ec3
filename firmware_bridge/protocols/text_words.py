"""What the words and names on a text line mean. Everything here is in lower case."""

import re
from collections.abc import Collection
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from firmware_bridge.readings import Quality


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# The numbers beside these words are not readings.
ERRORS = _set("error errors err errno fault faults faulty fail fails failed failure")
FAULTS = ERRORS | _set(
    "timeout invalid bad broken dead defective disconnected unplugged offline unavailable missing stale cached"
    " stuck malfunction exception uncalibrated unstable unreliable disabled nack"
)
WARM_UP = _set("warming warmup preheat preheating")
WARMING = WARM_UP | _set("heating init initializing initialising starting booting stabilizing stabilising")
MODES = _set(
    "calibrating zeroing purging maintenance test testing selftest simulated simulation sim demo dummy fake"
    " example usage config configuration configured cfg setup setting settings set"
)
QUALIFIERS = _set(
    "zero zeroed span cal calib calibration calibrate baseline offset gain slope factor correction drift ref"
    " reference threshold thresholds thresh thr limit limits setpoint setpoints hysteresis target range"
    " default defaults expected max maximum min minimum peak highest lowest avg average mean median twa stel"
    " last previous prev old stored saved history predicted forecast delta raw adc"
)
# "Limit exceeded" and "calibration due" speak of a limit or a calibration, and do not give one.
DANGERS = _set("exceeded exceeds exceed exceeding danger dangerous leak leakage evacuate explosive")
COMPARISONS = DANGERS | _set("above below over under within reached crossed breached due overdue needs < >")

# These change nothing.
CRIES = DANGERS | _set("alarm alert critical emergency hazard unsafe")
ALARMS = CRIES | _set("warning warn caution high low detected")
PLAIN = ALARMS | COMPARISONS
PLAIN |= _set(
    "ok okay good safe normal clear clean fine stable moderate medium elevated rising falling ready valid"
    " got get received receive receiving recv rcv rx tx sent send sending publish published publishing"
    " data packet pkt message msg payload frame json line output report update result results telemetry status"
    " reading readings read measured measurement measurements sample value values level levels concentration"
    " first initial current now live new latest actual gas gases methane air sensor sensors"
    " lora radio serial uart monitor loop"
    " info debug dbg trace verbose notice log i d v w am pm utc ms"
    " the is are of from with at in on off to and too very no not yes true false none"
)
# A fault of one of these says nothing of a gas sensor.
PARTS = _set(
    "temp temperature t hum humidity h rh pressure dht dht11 dht22 bme280 bmp280 ds18b20 wifi mqtt http ntp"
    " gsm gps rtc sd lcd oled display upload cloud blynk thingspeak battery batt relay fan buzzer led"
)
GASES = _set("ch4 co co2 o2 h2 h2s no2 so2 nh3 lpg smoke alcohol methane oxygen voc tvoc")
UNITS = _set(
    "ppm ppmv ppb ppt vol volume lel uel lfl ueg lie dgw нкпр fs percent pct mg ug g mol c f k deg degc degf"
    " degree degrees celsius fahrenheit rh pa hpa kpa bar mbar psi v mv volt volts ma ohm ohms kohm counts"
    " lsb fpm cfm mph m cm mm s sec seconds ms hz db dbm lux lx bytes"
)
KNOWN = FAULTS | WARMING | MODES | QUALIFIERS | PLAIN

# Each phrase counts as one word.
PHRASES = {
    r"\b(?:no|without|0) (?:error|fault)s?\b|无故障": "ok",
    r"\b(?:not|no)[ _](?:ok|valid|connected|found|responding|response|reply|data|signal|sensor|calibrated)\b"
    r"|\btimed? out\b|\bout of range\b|\bopen circuit\b|\bn/a\b|\b(?:can't|cannot|could not|unable to) read"
    r"|\bsensor not detected|故障|错误|失败|超时|断线": "fault",
    r"\bwarm[ _-]up\b|\bnot[ _]ready\b|预热": "warming",
    r"\b(?:alarm|warn|warning|trip)[ _](?:level|point|value|at|if|when)s?\b"
    r"|阈值|上限|下限|报警值|最大|最小|平均": "limit",
    r"校准|标定|零点|调零|设定|测试": "calibrating",
    r"\bbad air\b|危险|超限|超标": "danger",
    r"\bair[ _]?quality\b": "aqi",  # which is no status of the sensor
    r"警告|报警": "alarm",
    r"正常|甲烷|瓦斯|浓度|收到|数据": "ok",
}
PHRASE = re.compile("|".join(f"({phrase})" for phrase in PHRASES))
MEANINGS = list(PHRASES.values())
# Where "sensorError" or "errorCode" had its capital letter.
JOINT = re.compile(
    r"(?<=[a-z0-9]{2})(?<!de|in)(?=error|fault|status|valid)|(?<=error|fault)(?=code|flag|msg)"
)
WORD = re.compile(r"[^\W_]++(?:'t)?|(?<![-=])>|<(?![-=])")

SENDERS = (
    "id|uid|node|device|dev|station|sender|from|src|source|addr|address|mac|eui|deveui|location|loc|site|place"
    "|zone|name|host|hostname|tag|topic|slave|client|board"
)
SENDER_KEY = re.compile(rf"sensor|(?:.*[_.-])?(?:{SENDERS}|sensor|unit|chip)id|(?:.*[_.-])?(?:{SENDERS})")
# These count messages, or name the receiver.
NOT_SENDER_KEY = re.compile(
    r"(?:.*[_.])?(?:msg|message|packet|pkt|frame|seq|sample|reading|record|event|session|to|dest|dst|time)[_-]\w{1,20}"
)
STATE_KEYS = _set(
    "status state stat mode type kind event msg message note info level quality health result cmd phase reason"
    " description detail details text comment remark warning alarm alert"
)
GOOD_KEYS = _set("ok valid ready healthy online connected success calibrated")
MODE_KEYS = _set(
    "calibrating zeroing maintenance test testing simulated simulation demo timeout stale invalid"
)
COUNTERS = _set("count cnt counter total rate last margin time")
NO = _set("0 0.0 00 0x0 0x00 false no off none null nil ok - done complete")


class Doubt(NamedTuple):
    """A word that says that a number is no reading."""

    word: str
    quality: Quality | None  # None for a number that is no news of the sensor either, such as a limit


class Role(Enum):
    """What a name is for, if no channel reads it."""

    VALUE = auto()
    SENDER = auto()  # id=face
    STATE = auto()  # status=fault
    BAD_IF_SET = auto()  # error=3
    BAD_IF_CLEAR = auto()  # valid=false
    UNIT = auto()  # co_unit=ppm


def words_of(text: str) -> list[str]:
    text = JOINT.sub(" ", text)
    return WORD.findall(PHRASE.sub(lambda found: f" {MEANINGS[(found.lastindex or 1) - 1]} ", text))


def doubt_in(words: Collection[str]) -> Doubt | None:
    """Return the gravest doubt that the words raise."""
    asides = MODES | QUALIFIERS if COMPARISONS.isdisjoint(words) else MODES
    for group, quality in [(FAULTS, Quality.SENSOR_FAULT), (WARMING, Quality.WARMING), (asides, None)]:
        if found := group.intersection(words):
            return Doubt(min(found, key=lambda word: (word == "error", word)), quality)
    return None


def unknown(words: Collection[str]) -> list[str]:
    """Return the words that may be anything: a place, a unit, or "zero" in another language."""
    return [word for word in words if word not in KNOWN and not word[0].isdigit()]


def is_unit(word: str) -> bool:
    if "/" in word:
        return word.partition("/")[0] not in ALARMS  # as in "HIGH/ALARM"
    return word in UNITS or word in ("*c", "*f") or any(sign in word for sign in "%‰°")


@lru_cache(maxsize=1024)
def role_of(name: str) -> Role:
    words = words_of(name) or [""]
    if not MODES.isdisjoint(words_of(name.rpartition(".")[0])):  # as in {"config": {"id": 5}}
        return Role.VALUE
    if SENDER_KEY.fullmatch(name) and not NOT_SENDER_KEY.fullmatch(name):
        return Role.SENDER
    if words[-1] in ("unit", "units"):
        return Role.UNIT
    if not COUNTERS.isdisjoint(words):
        return Role.VALUE
    if not (ERRORS | WARM_UP).isdisjoint(words) or words[-1] in MODE_KEYS:
        return Role.BAD_IF_SET
    if words[-1] in GOOD_KEYS:
        return Role.BAD_IF_CLEAR
    return Role.STATE if words[-1] in STATE_KEYS or words[0] == "status" else Role.VALUE
