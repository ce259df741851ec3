import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.console.editor import CANCEL, GARBLED, LEAVE, Completion, LineEditor, Prompt
from edge.console.screen import in_ascii, in_utf8
from tests.edge.console.screens import seen

UP, DOWN = b"\x1b[A", b"\x1b[B"
HISTORY = ["ack " + "风机 fan " * 12, "inhibit 上隅角瓦斯", "why"]


def complete(line):
    return Completion("sensors ") if line == "sen" else Completion(line, ["one", "另一个"])


def typed(keys, history=()):
    editor = LineEditor()
    editor.begin(Prompt("> ", history))
    return [line for _, line in map(editor.press, keys) if line is not None]


@pytest.mark.parametrize(
    ("keys", "lines"),
    [
        (b"why\rack\nhelp\r\nwhy\r", ["why", "ack", "help", "why"]),
        (b"\x08wx\x08hz\x7fy\r", ["why"]),
        (b"junk\x15why\r", ["why"]),
        (b"ack\x03why\r", [CANCEL, "why"]),
        (b"\x1b[A\x1b[1;5Cw\x00\xffh\ty\r", ["why"]),
        (b"\x04ack\x04", [LEAVE, CANCEL]),
        ("login 张三\x7f伟\r".encode(), ["login 张伟"]),
        (b"ack \xd5\r", [f"ack {GARBLED}"]),
    ],
)
def test_typing(keys, lines):
    assert typed(keys) == lines


@pytest.mark.parametrize(
    ("keys", "line"),
    [
        (UP, "why"),
        (b"\x1bOA", "why"),
        (UP + UP + b" off", "inhibit 上隅角瓦斯 off"),
        (UP * 9 + DOWN + DOWN, "why"),
        (b"sta" + UP + DOWN + DOWN + b"tus", "status"),
        (b"sta" + b"\x1b[C\x1b[D\x1b[3~" + b"tus", "status"),
    ],
)
def test_the_arrows_go_through_the_history(keys, line):
    assert typed(keys + b"\r", HISTORY) == [line]


def test_no_one_or_two_bytes_of_noise_bring_a_command_back():
    pairs = (bytes([first, second]) for first in range(128) for second in range(128))
    assert not [pair for pair in pairs if "reset" in "".join(typed(pair + b"\r", ["reset"]))]


@given(st.binary(max_size=300))
def test_line_noise_never_wedges_the_editor(noise):
    assert typed(noise + b"\rwhy\r", HISTORY)[-1] == "why"


KEYS = [UP, DOWN, b"\t", b"\x08", b"\x15", b"sen", b"x" * 37, *(each.encode() for each in "瓦é\u0301\u009b")]


@pytest.mark.parametrize("spell", [in_utf8, in_ascii])
@given(keys=st.lists(st.sampled_from(KEYS), max_size=25))
def test_the_line_that_runs_is_the_line_that_is_seen(spell, keys):
    editor = LineEditor()
    editor.begin(Prompt("> ", HISTORY, complete), spell)
    echo = "> " + "".join(editor.press(key)[0] for key in b"".join(keys))
    _, line = editor.press(ord("\r"))
    wanted = seen("> " + spell(line))
    assert seen(echo)[-len(wanted) :] == wanted
