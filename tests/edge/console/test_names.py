import inspect

import pytest

from edge.console.commands import COMMANDS, Effect, find_command
from edge.console.commands.export import TABLES
from edge.console.names import Names
from edge.console.screen import distinct_ascii
from edge.console.terminal import Terminal
from edge.errors import UserError


def names(text, is_ascii=False):
    terminal = Terminal(0, 1)
    if is_ascii:
        terminal.spell = distinct_ascii(text.split())
    return Names(text.split(), terminal)


@pytest.mark.parametrize(
    ("known", "typed", "found"),
    [
        ("ch4 CO", "CH4", "ch4"),
        ("ch4 CO", "ｃｏ", "CO"),
        ("co CO", "CO", "CO"),
        ("Метан ch4", "метан", "Метан"),
        ("ch4 co", "2", "2"),  # no number is shown
        ("ch4 瓦斯", "2", "瓦斯"),
        ("ch4 瓦斯", "3", "3"),
        ("瓦斯 1", "1", "1"),
        ("瓦斯 1", "2", "瓦斯"),
        ("瓦斯 1号 2号", "2", "2"),
        ("瓦斯 1号 2号", "5", "2号"),
        ("ch4 ch4_roof", "ch4_r", "ch4_r"),  # a name is never shortened
    ],
)
def test_a_word_finds_its_name(known, typed, found):
    assert names(known).find(typed) == found


def test_an_old_terminal_takes_what_it_shows():
    assert names("ch4 瓦斯", is_ascii=True).find("wasi") == "瓦斯"
    assert names("ch4 co", is_ascii=True).find("2") == "co"


def test_a_word_that_fits_two_names_chooses_neither():
    with pytest.raises(UserError, match="could be co or CO"):
        names("co CO").find("Co")


def test_names_that_sound_alike_stay_apart_in_ascii():
    text = "进风 近风 进风巷 łąka laka"
    spell = distinct_ascii(text.split())
    assert [names(text, is_ascii=True).find(word) for word in spell(text).split()] == text.split()
    assert spell("进风巷 laka") == "JinFengXiang laka"


def test_tab_offers_both_a_row_and_a_name_that_begins_with_its_number():
    assert names("瓦斯 12号").beginning_with("1") == ["瓦斯", "12号"]


@pytest.mark.parametrize(
    ("typed", "name", "arguments"),
    [
        ("SEN", "sensors", []),
        ("hi CH4 8h", "history", ["CH4", "8h"]),
        ("m", "model", []),
        ("Model Promote", "model promote", []),
        ("ｗｈｙ", "why", []),
        ("exit", "quit", []),
    ],
)
def test_a_command_is_found(typed, name, arguments):
    assert find_command(typed.split()) == (name, arguments)


def test_only_a_command_that_looks_can_be_shortened():
    shortened = {
        f"{first[:end]} {second[:second_end]}".strip()
        for first, _, second in (name.partition(" ") for name in COMMANDS)
        for end in range(1, len(first) + 1)
        for second_end in range(len(second) + 1)
    }
    reached = set()
    for typed in shortened - set(COMMANDS):
        try:
            reached.add(find_command(typed.split())[0])
        except UserError as error:
            assert "could be" in str(error) or "Nothing was done" in str(error)
    assert reached == {name for name, command in COMMANDS.items() if command.effect is Effect.LOOKS}
    assert reached.isdisjoint({"ack", "silence", "reset", "reload", "rollback", "test", "model promote"})


def test_each_command_has_help_that_needs_no_wrapping():
    for name, command in COMMANDS.items():
        assert max(map(len, inspect.getdoc(command.load()).splitlines())) < 80, name


def test_tab_offers_every_table_that_export_has():
    assert COMMANDS["export"].words == tuple(TABLES)
