"""docs/tutorial.md, followed as its reader would. Every command, edit and line of output comes from the page.

| Block | What the test does |
|---|---|
| `sh` | It runs each line. A daemon runs until the next one starts |
| `text` | It looks for this output from the command before it |
| `console` | It types each command at the prompt, and looks for the output below that command |
| `diff` | It replaces a line of the config |
| `toml` | It adds the block to the end of the config |
"""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.support import EXAMPLES, PATIENCE_S

PAGE = EXAMPLES.parent / "docs" / "tutorial.md"
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
PROMPT = "firedamp> "
INSTALL = [
    "python3 -m venv .venv",
    ". .venv/bin/activate",
    "pip install '.[train]'",
]  # the tests' own is used
OPEN_CONSOLE = "edge-console --config gateway.toml"
ONLY_LOOK = ["sensors", "outputs", "why", "report"]  # so they can be typed again until the daemon catches up
DIFFERS_EACH_RUN = re.compile(
    r"""
    \d\d:\d\d:\d\d                       # a time of day
    | (\d+\ h\ )?[\d.]+\ (s|min|h)\b     # a length of time
    | (?<=ch4\ )(?!1\.8\ )1[\d.]*(?=\ %vol\ >=)  # the first reading past a limit, but not the peak
    """,
    re.VERBOSE,
)


def comparable(text):
    """Return the text with single spaces, and with a mark for each figure that differs from run to run."""
    return DIFFERS_EACH_RUN.sub("#", " ".join(text.split()))


def first_missing(shown, printed):
    """Return the first piece of the page's output that was not printed in its turn, or None."""
    rest = comparable(printed)
    for piece in filter(None, map(comparable, shown.split("..."))):
        _, found, rest = rest.partition(piece)
        if not found:
            return piece
    return None


def assert_printed(shown, get_printed, patience_s=0):
    """Fail unless `get_printed` returns what the page shows, within that time."""
    deadline = time.monotonic() + patience_s
    while missing := first_missing(shown, printed := get_printed()):
        assert time.monotonic() < deadline, f"The page shows\n{missing}\nbut the output is\n{printed}"
        time.sleep(0.1)


class Reader:
    """A reader with two terminals and an editor, in a folder that has the examples."""

    def __init__(self, clone):
        self.clone = clone
        self.folder = clone
        self.daemon = None
        self.output = clone / "output"  # of the last command in an `sh` block
        self.console_is_open = False
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        self.env = os.environ | {"PATH": path}

    def follow(self, language, block):
        steps = {
            "sh": self.run_lines,
            "text": self.read_output,
            "console": self.use_console,
            "diff": self.replace_line,
            "toml": self.add_lines,
        }
        steps[language](block)

    def run_lines(self, block):
        for line in block.splitlines():
            if line in INSTALL:
                continue
            if line.startswith("cd "):
                self.folder = self.clone / line.removeprefix("cd ")
            elif line == OPEN_CONSOLE:
                self.console_is_open = True
            elif line.startswith("edge-daemon run "):
                self.start_daemon(line)
            else:
                self.output = self.clone / "output"
                self.output.write_text(self.run(line), "utf-8")

    def read_output(self, shown):
        is_from_daemon = self.output.name == "daemon.log"
        assert_printed(shown, lambda: self.output.read_text("utf-8"), PATIENCE_S if is_from_daemon else 0)

    def use_console(self, block):
        assert self.console_is_open
        for exchange in block.split(PROMPT)[1:]:
            command, _, shown = exchange.partition("\n")
            patience_s = PATIENCE_S if command in ONLY_LOOK else 0
            assert_printed(shown, lambda command=command: self.answer_to(command), patience_s)

    def replace_line(self, block):
        old, new = re.fullmatch(r"-(.*\n)\+(.*\n)", block).groups()
        lines = self.config.read_text("utf-8").splitlines(keepends=True)
        assert lines.count(old) == 1, f"The config must have this line once: {old}"
        lines[lines.index(old)] = new
        self.config.write_text("".join(lines), "utf-8")

    def add_lines(self, block):
        self.config.write_text(self.config.read_text("utf-8") + block, "utf-8")

    @property
    def config(self):
        return self.folder / "gateway.toml"

    def run(self, line, typed=""):
        """Run a line in the shell, and return its standard output."""
        result = subprocess.run(
            line,
            shell=True,
            cwd=self.folder,
            env=self.env,
            input=typed,
            capture_output=True,
            text=True,
            timeout=4 * PATIENCE_S,
        )
        assert result.returncode == 0, f"{line}\n{result.stdout}{result.stderr}"
        return result.stdout

    def answer_to(self, command):
        """Return what the console prints for a command, without its greeting."""
        return self.run(OPEN_CONSOLE, typed=f"{command}\nquit\n").split(PROMPT)[1]

    def start_daemon(self, line):
        assert "--simulate" in line, f"{line} would open real ports"
        if self.daemon:
            self.daemon.send_signal(signal.SIGINT)
            assert self.daemon.wait(PATIENCE_S) == 0
        else:
            self.shorten_model_hold()
        self.output = self.clone / "daemon.log"
        with self.output.open("w") as log:
            self.daemon = subprocess.Popen(line.split(), cwd=self.folder, env=self.env, stderr=log)

    def shorten_model_hold(self):
        """Let the model's alarm clear as soon as a limit's does. This is the one departure from the page."""
        text = self.config.read_text("utf-8")
        self.config.write_text(text.replace("[model]\n", "[model]\nhold_s = 5\n"), "utf-8")

    def close(self):
        if self.daemon:
            self.daemon.kill()
            self.daemon.wait()


def test_the_tutorial_prints_what_its_page_shows(tmp_path, stack):
    shutil.copytree(EXAMPLES / "tutorial", tmp_path / "examples" / "tutorial")
    reader = Reader(tmp_path)
    stack.callback(reader.close)
    for language, block in FENCE.findall(PAGE.read_text("utf-8")):
        reader.follow(language, block)
    assert "fan stopped, electrician called" in (reader.folder / "shift.html").read_text("utf-8")


def test_each_step_says_what_changes_with_real_devices():
    steps = re.findall(r"^## \d+\. .*?(?=^## )", PAGE.read_text("utf-8"), re.MULTILINE | re.DOTALL)
    assert steps
    assert [step.splitlines()[0] for step in steps if "**With real devices:**" not in step] == []


@pytest.mark.parametrize(
    ("shown", "missing"),
    [
        ("10:03:41 ch4 1.04 %vol >= 1 for 23.8 s\n...\npower released", None),
        ("ch4 1.04 %vol >= 1.5", "ch4 # %vol >= 1.5"),
        ("power energised", "power energised"),
        ("power released\n...\nsiren", "siren"),
    ],
)
def test_output_may_differ_only_in_its_times_and_first_readings(shown, missing):
    printed = "11:00:00  ch4 1.1 %vol >= 1 for 2 min\nsiren  energised\npower  released\n"
    assert first_missing(shown, printed) == missing
