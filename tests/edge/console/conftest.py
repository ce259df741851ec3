import pytest

from tests.edge.console.screens import Screen


@pytest.fixture
def open_screen():
    screens = []
    yield lambda *arguments: screens.append(Screen(*arguments)) or screens[-1]
    for screen in screens:
        screen.process.kill()
        screen.cable.unplug()
