"""The open page in a real Chromium, fed by the installed board and a real broker."""

import signal

import pytest

from tests.broker import Subscriber, eventually, mqtt_config
from tests.edge.board.messages import LIMITS, MARKUP, channel, report, state
from tests.edge.board.running import chromium
from tests.support import SAFE, feed

DESK = {"width": 1920, "height": 1080}
PHONE = {"width": 360, "height": 740}
# Notes the sound that is playing, by the length of its loop.
EAR = """
    const { start, stop } = AudioBufferSourceNode.prototype;
    AudioBufferSourceNode.prototype.start = function () { window.loop = this.buffer.duration; start.call(this); };
    AudioBufferSourceNode.prototype.stop = function () { window.loop = 0; stop.call(this); };
"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser, board):
    """A page that has not been opened yet. It must break no rule of the policy, and ask no other host."""
    eventually(lambda: "NO GATEWAY HEARD" in board.get())
    with browser.new_context(viewport=DESK) as context:
        wrong = []
        context.on("weberror", lambda error: wrong.append(error.error))
        context.on("console", lambda line: "Content Security Policy" in line.text and wrong.append(line.text))
        context.on("request", lambda request: request.url.startswith(board.url) or wrong.append(request.url))
        context.add_init_script(EAR)
        yield context.new_page()
        assert wrong == []


def sound(page):
    seconds = page.evaluate("window.loop")
    return "none" if not seconds else "siren" if seconds < 1 else "beep"


def test_gas_at_a_real_gateway_is_seen_and_heard_and_outlives_the_gateway(
    page, broker, board, tmp_path, cable, start_daemon
):
    daemon = start_daemon(mqtt_config(tmp_path, broker.url))
    page.goto(board.url)
    feed(daemon, cable, "ok")
    eventually(
        lambda: page.title() == "ALL OK - Firedamp" and sound(page) == "none", lambda: cable.send(SAFE)
    )
    eventually(
        lambda: "1.6 %vol" in page.inner_text("[data-channel=ch4]") and page.is_visible("#banner.alarm"),
        lambda: cable.send(SAFE | {"ch4": 1.6}),
    )
    assert page.title() == "ALARM: face-1 - Firedamp"
    row = page.inner_text("[data-channel=ch4]")
    assert "ALARM" in row and "cut ≥ 1.5" in row
    eventually(lambda: sound(page) == "siren")
    daemon.kill()
    page.wait_for_selector("text=SILENT IN ALARM")
    assert "1.6 %vol" not in page.inner_text("[data-channel=ch4]") and sound(page) == "siren"


def test_blocked_sound_is_shown_and_a_silence_holds_only_for_the_alarms_that_it_heard(page, broker, board):
    broker.retain("firedamp/a/state", state("alarm"))
    eventually(lambda: "ALARM: a" in board.get())
    page.goto(board.url)
    page.click("text=SOUND IS OFF")
    page.click("#silence")
    assert sound(page) == "none" and page.is_hidden("#blocked") and page.is_visible("#banner.alarm")
    broker.retain("firedamp/b/state", state("alarm"))
    eventually(lambda: sound(page) == "siren")


def test_a_hung_board_and_a_lost_broker_never_look_healthy(page, broker, board):
    def speak():
        broker.retain("firedamp/a/state", state())

    page.goto(board.url)
    eventually(lambda: page.title() == "ALL OK - Firedamp", speak)
    board.process.send_signal(signal.SIGSTOP)
    page.wait_for_selector("text=NO CONTACT WITH THE BOARD")
    seen = page.inner_text("body")
    assert "OK" not in seen and "%vol" not in seen
    assert (page.title(), sound(page)) == ("NO CONTACT - Firedamp", "beep")
    board.process.send_signal(signal.SIGCONT)
    eventually(lambda: page.title() == "ALL OK - Firedamp", speak)
    assert page.is_hidden("#dead") and sound(page) == "none"
    broker.stop()
    eventually(lambda: page.title() == "BROKER LOST - Firedamp")
    assert "SILENT" in page.inner_text(".card") and sound(page) == "beep"
    broker.start()
    eventually(lambda: page.title() == "ALL OK - Firedamp", speak)


def test_markup_stays_text_and_the_page_fits_a_desk_and_a_phone(page, broker, board, stack):
    def fits(size):
        page.set_viewport_size(size)
        return page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    page.goto(board.url)
    channels = {"ch4": channel(2, alarm=True), "W" * 64: channel(unit=MARKUP)}
    broker.retain(
        f"firedamp/{'W' * 64}/state", state("alarm", channels=channels, limits=LIMITS, reasons=[MARKUP])
    )
    broker.retain(f"firedamp/{'W' * 64}/report", report())
    assert page.inner_text(".reasons li") == MARKUP and page.locator("img").count() == 0
    assert fits(PHONE) and fits(DESK)

    crowd = Subscriber(broker)
    stack.callback(crowd.close)
    for n in range(199):
        crowd.client.publish(f"firedamp/belt-{n}/state", state())
    eventually(lambda: page.locator(".tile").count() == 200)
    last = page.locator(".tile").last.bounding_box()
    assert last["y"] + last["height"] <= DESK["height"]
    assert fits(PHONE)
    page.click("[data-gateway=belt-0].tile")
    page.wait_for_selector("[data-gateway=belt-0].card")
    assert page.is_visible("#banner.alarm")

    with page.context.expect_page() as opened:
        page.click("text=Shift reports")
    opened.value.click("text=1970-01-01")
    opened.value.wait_for_selector("text=Shift report of W")
