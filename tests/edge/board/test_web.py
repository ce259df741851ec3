"""What the page and the metrics say, for each thing that can be heard."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.board import store
from edge.board.details import MAX_CHANNELS, MAX_NAME_LENGTH, Channel, decode_details
from tests.edge.board.conftest import Mine
from tests.edge.board.messages import LIMITS, MARKUP, channel, state

SIMULATED = "firedamp-simulated"


def shown(mine, kind, path="/"):
    return re.findall(rf'class="{kind} [^>]*data-gateway="([^"]*)"', mine.html(path))


def test_an_empty_board_is_not_healthy(mine):
    assert mine.title() == "NO GATEWAY HEARD"


def test_the_worst_comes_first_and_each_state_has_the_number_of_register_0(mine):
    mine.hear("a", state("ok"))
    assert mine.title() == "ALL OK"
    for name, word in ("b", "warning"), ("c", "fault"), ("d", "offline"), ("e", "alarm"):
        mine.hear(name, state(word, last_state="ok"))
        assert mine.title() == f"{word.replace('offline', 'silent').upper()}: {name}"
    assert shown(mine, "card") == shown(mine, "tile") == list("edcba")
    assert mine.metric("state") == {"a": 1, "b": 2, "c": 3, "d": 3, "e": 4}
    assert mine.metric("silent") == {"a": 0, "b": 0, "c": 0, "d": 1, "e": 0}


@pytest.mark.parametrize(("word", "title", "code"), [("ok", "SILENT: a", 3), ("alarm", "ALARM: a", 4)])
@pytest.mark.parametrize("cause", ["time", "will", "garbage", "retained"])
def test_a_silent_gateway_keeps_its_alarm_and_shows_no_reading(mine, cause, word, title, code):
    mine.hear("a", state(word, trips=["power"], relays={"power": True}))
    assert mine.metric("reading") == {"ch4 a %vol": 0.25} and "0.25 %vol" in mine.words()
    if cause == "time":
        mine.now = 7.1
        mine.hear("a", state(), "readings")
    else:
        payloads = {"will": b'{"state": "offline"}', "garbage": b"\xff", "retained": state("ok")}
        mine.hear("a", payloads[cause], retained=cause == "retained")
    assert (mine.title(), mine.metric("state"), mine.metric("silent")) == (title, {"a": code}, {"a": 1})
    assert mine.metric("reading") == mine.metric("trip_energised") == {}
    assert mine.metric("reading_good") == {"ch4 a": 0}
    assert "ch4 not known" in mine.words() and "%vol" not in mine.words() and "energised" not in mine.words()


def test_a_lost_broker_silences_every_gateway_at_once_until_it_speaks_again(mine):
    mine.hear("a", state())
    mine.store.note_broker("it was lost")
    assert (mine.title(), mine.metric("broker_connected")) == ("BROKER LOST", {"": 0})
    mine.store.note_broker("")
    assert (mine.title(), mine.metric("state")) == ("SILENT: a", {"a": 3})
    mine.hear("a", state())
    assert mine.title() == "ALL OK"


def test_a_simulated_gateway_never_passes_for_a_real_one(mine):
    mine.hear("a", state("alarm"), root=SIMULATED)
    assert mine.title() == "SIMULATED ALARM: a"
    assert (mine.metric("state"), mine.metric("simulated")) == ({"a": 4}, {"a": 1})
    mine.hear("a", state("ok"))
    mine.hear("b", state("fault", simulated=True))
    assert mine.title() == "ALL OK" and "Simulated, and not counted: 1 alarm, 1 fault." in mine.words()
    assert mine.metric("state") == {"a": 1, "simulated/a": 4, "b": 3}
    assert mine.metric("simulated") == {"a": 0, "simulated/a": 1, "b": 1}
    assert "a SIMULATED ALARM" in mine.words("/?simulated=a") and "a OK" in mine.words("/?gateway=a")


def test_the_readings_are_those_of_the_run_whose_state_is_shown(mine):
    mine.hear("a", state("alarm", 2.0, run="1"))
    mine.hear("a", state("ok", 0.1, run="2"))
    mine.hear("a", state(ch4=2.5, run="1"), "readings")
    mine.hear("a", state(ch4=0.2, run="2"), "readings")
    mine.hear("a", state(ch4=0.3, run="1"), "readings", retained=True)
    assert "ch4 ALARM 2.5 %vol" in mine.words() and "two share this name" in mine.words()


def test_a_card_has_limits_switches_bad_readings_trips_and_what_is_due(mine):
    channels = {
        "ch4": channel(2, quality="inhibited"),
        "fan": channel(1, "switch"),
        "door": channel(0, "switch"),
    }
    relays = {"face": False, "belt": True, "pump": True, "drill": None, "siren": False}
    trips = {"trips": ["face", "belt", "pump", "drill"], "relays": relays, "outputs": {"belt": False}}
    mine.hear("a", state(channels=channels, limits=LIMITS, bump_due=["ch4"], **trips))
    for words in (
        "ch4 WARNING inhibited alarm and cut ≥ 1 fan on door off",
        "face: RELEASED",
        "belt: told to cut, but STILL ENERGISED",
        "pump: energised",
        "drill: not known",
        "Bump test due: ch4.",
    ):
        assert words in mine.words()
    assert mine.title() == "TRIP RELEASED: a"
    assert mine.metric("reading") == {"fan a switch": 1, "door a switch": 0}
    assert mine.metric("trip_energised") == {"a face": 0, "a belt": 1, "a pump": 1}
    assert mine.metric("limit") == {"ch4 a alarm high": 1}


def test_unreadable_details_hide_no_alarm_and_leave_no_old_reading(mine):
    mine.hear("a", state())
    mine.hear("a", state("alarm", channels=7))
    assert mine.title() == "ALARM: a" and "its readings are unreadable" in mine.words()
    assert mine.metric("reading") == {}


def test_in_a_crowd_each_gateway_has_a_tile_and_only_trouble_has_a_card(mine):
    for n in range(200):
        mine.hear(n, state("alarm" if n == 150 else "ok"))
    assert shown(mine, "card") == shown(mine, "tile")[:1] == ["150"] and len(shown(mine, "tile")) == 200
    assert shown(mine, "card", "/?gateway=7") == ["7"] and "ALARM: 150" in mine.words("/?gateway=7")


def test_a_full_board_says_so_and_no_simulation_keeps_out_a_real_gateway(monkeypatch):
    monkeypatch.setattr(store, "MAX_GATEWAYS", 2)
    mine = Mine()
    for name in "abc":
        mine.hear(name, state(), root=SIMULATED)
    mine.hear("real", state())
    assert shown(mine, "card") == ["real", "a", "b"]
    assert (mine.title(), mine.metric("board_overflowed")) == ("TOO MANY GATEWAYS", {"": 1})


def test_a_change_of_unit_starts_a_new_trend(mine):
    mine.hear("a", state(channels={"ch4": channel(900, "ppm")}))
    mine.hear("a", state(ch4=0.1))
    mine.hear("a", state(ch4=0.5), "readings")
    assert "0.1 to 0.5" in mine.words()


def test_an_over_range_reading_is_the_peak_of_the_trend_and_test_gas_is_not(mine):
    mine.hear("a", state())
    mine.hear("a", state(channels={"ch4": channel(None, quality="inhibited", doubted=9)}))
    mine.hear(
        "a", state("alarm", channels={"ch4": channel(None, quality="over_range", doubted=5, alarm=True)})
    )
    assert "ch4 ALARM over range 0.25 to 5" in mine.words() and mine.metric("reading") == {}


def test_all_that_arrives_is_text(mine):
    text = f"'{MARKUP}\u202e"
    channels = {text: channel(1, text, alarm=True), "b": channel(quality=text)}
    mine.hear(text, state("alarm", channels=channels, reasons=[text], trips=[text], **{"class": text}))
    assert "<img" not in mine.html() and "\u202e" not in mine.html()
    assert mine.metric("state") == {text: 4}


def test_the_board_is_read_only_and_answers_only_to_its_own_names(mine):
    assert {mine.client.post(path).status_code for path in ("/", "/metrics", "/reports")} == {405}
    refused = mine.client.get("/metrics", headers={"Host": "rebound.example"})
    assert refused.status_code == 400 and "Open it as localhost" in refused.text
    headers = mine.client.get("/").headers
    assert (
        "default-src 'none'" in headers["Content-Security-Policy"] and headers["Cache-Control"] == "no-store"
    )


def test_a_message_is_cut_to_size():
    details = decode_details(state(channels={f"{n} {'x' * 99}": channel() for n in range(999)}))
    assert [len(name) for name in details.channels] == [MAX_NAME_LENGTH] * MAX_CHANNELS


names = st.sampled_from(["ch4", "", MARKUP, "x" * 99])
numbers = st.floats(allow_nan=False, allow_infinity=False) | st.floats(-1e30, 1e30) | st.integers()
limits = st.fixed_dictionaries(
    {"level": st.just("alarm"), "operator": st.sampled_from([">=", "<", "?"]), "value": numbers}
)
channels = st.builds(
    channel,
    st.none() | numbers,
    names | st.just("switch"),
    st.sampled_from(["good", "over_range"]),
    doubted=numbers,
)
keys = st.fixed_dictionaries(
    {"channels": st.dictionaries(names, channels, max_size=2)},
    optional={
        "run": names,
        "limits": st.dictionaries(names, st.lists(limits, max_size=3), max_size=2),
        "trips": st.lists(names, max_size=3) | numbers,
        "relays": st.dictionaries(names, st.none() | st.booleans(), max_size=2),
    },
)


@settings(max_examples=60)
@given(st.lists(keys, max_size=3), keys, st.binary(max_size=20))
def test_no_message_breaks_a_page_or_hides_the_alarm_that_follows(earlier, last, noise):
    mine = Mine()
    for each in earlier:
        for leaf in "state", "readings", "report":
            mine.hear("a", noise, leaf)
            mine.hear("a", json.dumps({"state": "ok", **each}).encode(), leaf)
        mine.now += 4
    mine.hear("a", json.dumps({"state": "alarm", **last}).encode())
    assert (mine.title(), mine.metric("state")) == ("ALARM: a", {"a": 4})


def test_an_index_that_fresh_air_leaves_not_computable_is_no_fault():
    assert [Channel(quality="not_computable", fault=fault).state for fault in (False, True)] == [
        "ok",
        "fault",
    ]


def test_a_card_has_the_digits_of_the_sensor_and_says_what_each_limit_does(mine):
    levels = [
        {"level": "alarm", "operator": ">", "value": 0.8},
        {"level": "cutoff", "operator": ">=", "value": 1.5},
    ]
    for value, words in ((0.412371, "0.41"), (0.8, "0.8"), (0.80412, "0.804")):
        channels = {"上隅角瓦斯": channel(value, decimals=2)}
        mine.hear("a", state(channels=channels, limits={"上隅角瓦斯": levels}))
        assert f"上隅角瓦斯 {words} %vol alarm > 0.8 cut ≥ 1.5 0.41 to {words} " in mine.words()
    assert mine.metric("reading") == {"上隅角瓦斯 a %vol": 0.80412}
