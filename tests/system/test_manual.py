"""The manual, followed as a user would: its commands, options, configs and links."""

import functools
import json
import re
import shlex
import shutil
import subprocess
import sys
import time
import tomllib
from pathlib import Path

import msgspec
import pytest
from click.testing import CliRunner

from edge.board.cli import main as edge_board
from edge.config.schema import FileSettings
from edge.console.cli import main as edge_console
from edge.console.commands import COMMANDS, fleet
from edge.daemon.cli import main as edge_daemon
from tests.support import EXAMPLES, PATIENCE_S, installed, run
from trainer.cli import main as edge_train

ROOT = EXAMPLES.parent
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md")), EXAMPLES / "README.md", ROOT / "CHANGELOG.md"]
TUTORIAL = DOCS / "tutorial.md"  # test_tutorial.py follows it
PROGRAMS = {
    "edge-train": edge_train,
    "edge-daemon": edge_daemon,
    "edge-console": edge_console,
    "edge-board": edge_board,
}
OTHER_PROGRAMS = [ROOT / "systemd" / "install.sh", *sorted((ROOT / "trials").glob("conftest.py"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
OPTION = re.compile(r"(?<![\w-])--?[a-z][a-z0-9-]*")
PRODUCTS = shutil.ignore_patterns("state", "first", "simulated-*", "*.lssvm", "*.onnx", "*.html")

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def read(page):
    return page.read_text("utf-8")


def blocks(text, language):
    return [body for name, body in FENCE.findall(text) if name == language]


def spans(text):
    return re.findall(r"`([^`]+)`", FENCE.sub("", text))


def commands(text):
    """Yield the words of each shell command, in blocks and then in the prose."""
    lines = "".join(blocks(text, "sh")).replace("\\\n", " ").splitlines()
    for line in [
        *lines,
        *(span for span in spans(text) if re.search(r"edge-(train|daemon|console|board)", span)),
    ]:
        for part in re.split(r" (?:&&|\|) ", re.sub(r"\s#.*", "", line)):
            words = shlex.split(part.partition(" > ")[0])
            words = words[1:] if words[:1] == ["sudo"] else words
            if words:
                yield [Path(words[0]).name, *words[1:]]


def runs_on_examples(words):
    return words[0] in (*PROGRAMS, "python") and any(word.startswith("examples/") for word in words)


def stage(words):
    """Return a rank that puts a command after those that make its files, whichever pages have them."""
    if words[0] == "python":
        return 0 if words[1].endswith("simulate.py") else 2
    if words[0] == "edge-train":
        return 1 if words[1] in ("export", "forecast") else 2
    if words[0] == "edge-daemon":
        return 4 if words[1] == "run" else 3
    return 5


@functools.cache
def options_of(program, *command):
    """Return the options in a command's help, or None if there is no such command."""
    result = CliRunner().invoke(PROGRAMS[program], [*command, "--help"])
    if result.exit_code:
        return None
    options = result.stdout.partition("Options:")[2]
    names = " ".join(re.findall(r"^  (-.*?)(?:  |$)", options, re.MULTILINE))
    if program == "edge-console":
        names += " ".join([fleet.USAGE, *(each.usage for each in COMMANDS.values())])
    return set(OPTION.findall(names))


def unknown_words(text):
    """Return the commands and options that the text names, and no program has."""
    unknown = []
    for program, *words in (words for words in commands(text) if words[0] in PROGRAMS):
        first = [word for word in words[:1] if not word.startswith("-")]
        if program == "edge-board":  # it has no commands
            first = []
        if program == "edge-console":
            plain = re.sub(r"--\S+ ?\S*", "", " ".join(words)).split()
            unknown += [word for word in plain[:1] if word not in COMMANDS]
        if (known := options_of(program, *first)) is None:
            unknown += first
        else:
            unknown += [option for option in OPTION.findall(" ".join(words)) if option not in known]
    anywhere = set(OPTION.findall(" ".join(map(read, OTHER_PROGRAMS))))
    for program, main in PROGRAMS.items():
        anywhere = anywhere.union(
            options_of(program), *(options_of(program, name) for name in getattr(main, "commands", ()))
        )
    alone = " ".join(span for span in spans(text) if re.match(r"--?[a-z]\w|-o\b", span) and span != "-wal")
    return unknown + [option for option in OPTION.findall(alone) if option not in anywhere]


def anchors(page):
    """Return the anchors of the page's headings, as GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", read(page)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """Return the targets of the page's links, other than those to the web."""
    return re.findall(r"\]\((?!https?:)([^)]+)\)", FENCE.sub("", read(page)))


def broken_links(page):
    broken = []
    for link in links(page):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    return broken


def inline(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {inline(each)}" for key, each in value.items()) + "}"
    return "[" + ", ".join(map(inline, value)) + "]" if isinstance(value, list) else json.dumps(value)


def check(config):
    """Return what `edge-daemon check` finds wrong with a config."""
    result = CliRunner().invoke(edge_daemon, ["check", str(config)], catch_exceptions=False)
    return result.output if result.exit_code else ""


def check_fragment(text, examples):
    """Return what is wrong with a piece of config. Unless it is whole, it is checked within an example config."""
    fragment = tomllib.loads(text)
    name = "heating/gateway.toml" if "derived" in fragment else "gateway.toml"
    config = tomllib.loads(read(examples / name))
    del config["model"]
    if "devices" in fragment and "channels" in fragment:
        config = {"limits": "cn"}
    for key, value in fragment.items():
        config[key] = config.get(key, {}) | value if isinstance(value, dict) else value
    if fragment.keys() & {
        "model",
        "forecast",
    }:  # they bind the reader's own model, so only the keys can be checked
        msgspec.convert(config, FileSettings)
        return ""
    path = examples / "fragment.toml"
    path.write_text("".join(f"{key} = {inline(value)}\n" for key, value in config.items()), "utf-8")
    return check(path)


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A copy of the examples, after every command of the manual that can run on them. Daemons run on."""
    folder, daemons, done = tmp_path_factory.mktemp("clone"), [], []
    shutil.copytree(EXAMPLES, folder / "examples", ignore=PRODUCTS)
    found = [words for page in PAGES if page != TUTORIAL for words in commands(read(page))]
    found.append(["edge-daemon", "run", "examples/gateway.toml", "--simulate"])  # the field card needs it
    try:
        for words in sorted(filter(runs_on_examples, found), key=stage):
            if words in done:
                continue
            done.append(words)
            command = [sys.executable if words[0] == "python" else installed(words[0]), *words[1:]]
            if words[:2] == ["edge-daemon", "run"]:
                assert "--simulate" in words, f"{words} would open real ports"
                daemons.append(subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL))
                deadline = time.monotonic() + PATIENCE_S
                while run("edge-console", "--config", words[2], "status", cwd=folder).returncode:
                    assert daemons[-1].poll() is None and time.monotonic() < deadline, words
            else:
                result = subprocess.run(
                    command, cwd=folder, input="", capture_output=True, text=True, timeout=4 * PATIENCE_S
                )
                assert result.returncode == 0, f"{shlex.join(words)}\n{result.stdout}{result.stderr}"
        yield folder / "examples", done
    finally:
        for daemon in daemons:
            daemon.kill()
            daemon.wait()


def field_card_commands():
    rows = [line.split("|") for line in read(DOCS / "field-card.md").splitlines() if line.startswith("| ")]
    return [span for row in rows for span in spans(row[2])]


def assert_the_field_card_works(config):
    typed = "\n".join(
        c for c in field_card_commands() if c not in ("watch", "pin", "model receive")
    )  # they wait
    for name, value in {"CHANNEL": "ch4", "DEVICE": "node", "GAS": "0.1", "OUTPUT": "siren"}.items():
        typed = typed.replace(name, value)
    shown = run("edge-console", "--config", config, input=typed + "\n").stdout
    assert shown.count("firedamp> ") > len(typed.splitlines())
    assert not re.findall(r"There is no command.*|Type it as.*|.*daemon is not running", shown)


# One test, since each parallel worker would follow the manual again for another.
def test_the_manual_can_be_followed_on_the_examples(clone):
    examples, done = clone
    assert_the_field_card_works(examples / "gateway.toml")
    configs = [*examples.rglob("*.toml"), ROOT / "systemd" / "gateway.toml"]
    assert {config: wrong for config in configs if (wrong := check(config))} == {}
    fragments = [text for page in PAGES if page != TUTORIAL for text in blocks(read(page), "toml")]
    assert fragments
    assert {text: wrong for text in fragments if (wrong := check_fragment(text, examples))} == {}
    assert "adress" in check_fragment('[devices.adc]\ndriver = "ads1115"\nadress = 72', examples)
    wanted = {f"{name} {each}" for name, main in PROGRAMS.items() for each in getattr(main, "commands", ())}
    wanted.remove("edge-daemon release")  # it would open real ports
    wanted -= {
        f"edge-train {each}" for each in ("keygen", "sign", "publish", "withdraw")
    }  # test_updates.py has a broker
    tutorial_lines = "".join(blocks(read(TUTORIAL), "sh")).splitlines()
    tried = {" ".join(words[:2]) for words in [*done, *map(str.split, tutorial_lines)]}
    assert tried >= wanted | {"edge-console --config"}


def test_the_field_card_and_the_console_page_name_real_commands():
    assert {command.split()[0] for command in field_card_commands()} <= set(COMMANDS)
    named = spans(read(DOCS / "console.md"))
    assert [name for name in COMMANDS if not any(f"{span} ".startswith(f"{name} ") for span in named)] == []


@each_page
def test_a_page_names_only_real_commands_and_options(page):
    assert unknown_words(read(page)) == []


@each_page
def test_a_page_has_no_broken_link(page):
    assert broken_links(page) == []


def test_the_readme_links_to_every_page():
    linked = {ROOT / link.partition("#")[0] for link in links(ROOT / "README.md")}
    assert [str(page.relative_to(ROOT)) for page in sorted(DOCS.rglob("*.md")) if page not in linked] == []


def test_the_code_names_only_real_pages():
    folders = ["benchmarks", "edge", "examples", "firmware_bridge", "systemd", "trainer", "trials"]
    files = [ROOT / "Makefile", *(file for name in folders for file in (ROOT / name).rglob("*.*"))]
    texts = (read(file) for file in files if file.suffix in ("", ".py", ".toml", ".sh", ".service"))
    named = {name for text in texts for name in re.findall(r"docs/[\w/-]+\.md", text)}
    assert named
    assert [name for name in named if not (ROOT / name).exists()] == []


@pytest.mark.parametrize(
    ("text", "wrong"),
    [
        ("```sh\nedge-train export a.csv \\\n  --lable y  # --note\n```", "--lable"),
        ("```sh\ntrue && sudo edge-daemon check a.toml --simulate\n```", "--simulate"),
        ("Run `edge-daemon start`.", "start"),
        ("Run `.venv/bin/edge-console --config a.toml wyh`.", "wyh"),
        ("Run `edge-board mqtt://broker --port 80`.", "--port"),
        ("| `--seed N`, `--sead N` |", "--sead"),
    ],
)
def test_a_wrong_word_is_caught(text, wrong):
    assert unknown_words(text) == [wrong]


def test_a_wrong_link_is_caught(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# A `b`, c\n[1](#a-b-c) [2](page.md#a-b-c) [3](page.md#d) ![4](gone.png)", "utf-8")
    assert broken_links(page) == ["page.md#d", "gone.png"]
