import html
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from edge.text import printable
from tests.support import PATIENCE_S, saved
from tests.trainer.report.pages import Page, strokes
from trainer.report.chart import WHOLE_PAGE, Axis, Box, Chart, Dot, Line, axis_around, line_chart
from trainer.report.page import _environment
from trainer.report.plotting import plotter

UNIT = Axis("", 0, 1)
ENDS = np.array([0.0, 1.0])
USERS_TEXTS = [
    "甲烷浓度",
    "Zażółć gęślą",
    "$x$ $^$",
    r"a\$b\n\alpha",
    "_first",
    "<script>",
    "a &amp; b",
    "\x1b\n\u202e",
]

# It is run in a process of its own, since matplotlib reads its surroundings as it is imported.
DRAW_A_CHART = """
import sys
import numpy as np
import trainer.commands.replay, trainer.report.timeline
from trainer.report.chart import line_chart, Line
assert "matplotlib" not in sys.modules
from trainer.report.plotting import plotter
with plotter() as drawing:
    print(drawing.chart(line_chart("a", "甲烷", "$y$", [Line("", np.arange(3.0), np.arange(3.0))])), end="")
import matplotlib
assert "matplotlib.pyplot" not in sys.modules
assert matplotlib.rcParams["font.size"] == 30 and matplotlib.rcParams["svg.fonttype"] == "path"
"""
# It lists each label that leaves its chart, or that covers another. The page's own CSS sets the fonts.
FIND_CRAMPED_TEXT = """<script>
const cramped = [];
for (const chart of document.querySelectorAll(".chart")) {
  const frame = chart.getBoundingClientRect(), texts = [...chart.querySelectorAll("text")];
  texts.forEach((text, index) => {
    const a = text.getBoundingClientRect();
    if (a.left < frame.left || a.right > frame.right || a.top < frame.top || a.bottom > frame.bottom)
      cramped.push(text.textContent);
    for (const other of texts.slice(0, index)) {
      const b = other.getBoundingClientRect(), slack = a.height / 5;
      if (a.left < b.right && b.left < a.right && a.top + slack < b.bottom && b.top + slack < a.bottom)
        cramped.push(text.textContent + " on " + other.textContent);
    }
  });
}
document.title = "cramped: " + JSON.stringify(cramped);
</script>"""


def drawn(*charts):
    """Return the charts with their titles and legends, as a page has them."""
    source = '{% from "parts.html" import draw with context %}{% for c in charts %}{{ draw(c) }}{% endfor %}'
    with plotter() as drawing:
        return _environment().from_string(source).render(charts=charts, plotter=drawing)


def labels(page):
    return [html.unescape(text) for text in re.findall("<text.*?>(.*?)</text>", page)]


def levels(title, names):
    return Axis(title, -0.4, len(names) - 0.6, names=dict(enumerate(names)))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("text", USERS_TEXTS)
def test_a_users_text_comes_out_as_it_was_written(text):
    page = drawn(Chart(text, Axis(text, 0, 1), levels(text, [text]), [Line(text, ENDS, ENDS)]))
    shown = printable(text)
    assert labels(page).count(shown) == 3
    assert Page(page).charts == [shown] and Page(page).texts[""].count(shown) == 5


def test_chromium_finds_no_label_cut_off_or_covered(tmp_path, browse):
    long_names = ["很高的瓦斯浓度等级" * 5, "W" * 60, "zagrożenie " * 9, "\x00" * 40]
    charts = [Chart("", Axis(name, 0, 9e6), levels(name, [name] * 13), height=160) for name in long_names]
    for values in ([1e-9, 1e9], [1e9, 1e9 + 1], [-1e-5, 1e-5], [0, 6e6]):
        axis = axis_around("毫克每立方米", np.array(values))
        charts += [Chart("", axis, axis), Chart("", axis, axis, width=WHOLE_PAGE, height=150, stacked=True)]
    style = _environment().get_template("style.css").render()
    saved(
        tmp_path, f"<meta charset=utf-8><style>{style}</style>{drawn(*charts)}{FIND_CRAMPED_TEXT}", "a.html"
    )
    assert re.search("<title>cramped: (.*?)</title>", browse("a.html", page=str))[1] == "[]"


def test_of_many_levels_the_first_and_the_last_are_named():
    names = [f"level {number}" for number in range(100)]
    shown = labels(drawn(Chart("", UNIT, levels("", names))))
    assert {"level 0", "level 99"} <= set(shown) and len(shown) < 25


@pytest.mark.parametrize(
    "values", [[0], [5, 5], [-3, -3], [1e-9, 1e9], [1, 1 + 1e-15], [np.inf], [-1e6, 0.1], [-0.3, 0.2]]
)
def test_an_axis_fits_any_values(values):
    y = np.array(values, dtype=float)
    line = Line("", np.linspace(0, 1, len(y)), y)
    page = drawn(Chart("", UNIT._replace(names={}), axis_around("", y), [line]))
    ticks = labels(page)
    assert 2 <= len(set(ticks)) == len(ticks) <= 9 and not any("e-17" in tick for tick in ticks)
    heights = [height for stroke in strokes(page, "line") for _, height in stroke]
    assert len(heights) == np.isfinite(y).sum() and all(0 < height < 220 for height in heights)


@pytest.mark.parametrize(
    "axis",
    [
        Axis("", 101_324, 101_326),
        Axis("", 20.801, 20.803),
        Axis("", 0.00001, 0.00005),
        *(Axis("", low, high, log=True) for low, high in [(20, 80), (0.5, 5), (2.1, 11), (11, 1500)]),
    ],
    ids=str,
)
def test_each_tick_shows_its_whole_value_and_there_are_at_least_two(axis):
    ticks = [float(text) for text in labels(drawn(Chart("", axis, UNIT._replace(names={}))))]
    assert len(ticks) >= 2 and all(axis.low <= tick <= axis.high for tick in ticks)


def test_every_peak_of_a_long_line_is_drawn_and_a_lone_reading_is_a_dot():
    y = np.zeros(1200)
    y[[0, 300, 302, 700, 1199]] = 1
    y[[899, 901]] = np.nan
    page = drawn(Chart("", UNIT, UNIT, [Line("", np.linspace(0, 1, len(y)), y)], width=WHOLE_PAGE))
    points = [point for stroke in strokes(page, "line") for point in stroke]
    top = min(height for _, height in points)
    assert len({x for x, height in points if height == top}) == 5
    assert page.count('class="point"') == page.count("<use") == 1


def test_the_worst_state_is_drawn_on_top():
    states = ["is-ok", "is-warning", "is-fault", "is-alarm"]
    page = drawn(Chart("", UNIT, UNIT, boxes=[Box((0, 1), (0, 1), state) for state in reversed(states)]))
    assert re.findall('class="(is-.*?)"', page) == states


def test_a_chart_is_the_same_each_time_and_after_any_other_but_for_its_ids():
    chart = Chart("", UNIT, UNIT, dots=[Dot(0.5, 0.5, "late")])
    log = Axis("log", 1, 1e6, log=True)
    other = Chart("", log, log, [Line("", ENDS + 1, ENDS + 1)], width=WHOLE_PAGE)
    page = drawn(chart, other, chart)
    first, _, last = re.findall("<svg.*?</svg>", page)
    assert first == last.replace("chart3-", "chart1-") and page == drawn(chart, other, chart)
    assert Page(page).referred_to and "http" not in page and "<style" not in page


def test_a_first_run_is_quiet_and_ignores_the_users_settings_with_no_home_to_write_in(tmp_path):
    settings = "font.size: 30\ntext.usetex: True\naxes.facecolor: red\nbackend: TkAgg\nno.such.key: 1\n"
    not_a_folder = str(saved(tmp_path, "", "home"))
    environment = os.environ | dict.fromkeys(["HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"], not_a_folder)
    environment |= {
        "MPLCONFIGDIR": "",
        "MATPLOTLIBRC": str(saved(tmp_path, settings, "matplotlibrc")),
        "MPLBACKEND": "nonsense",
        "PYTHONUTF8": "1",
    }
    done = subprocess.run(
        [sys.executable, "-c", DRAW_A_CHART],
        env=environment,
        cwd=Path(__file__).parents[3],
        capture_output=True,
        encoding="utf-8",
        timeout=2 * PATIENCE_S,
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout in drawn(line_chart("a", "甲烷", "$y$", [Line("", np.arange(3.0), np.arange(3.0))]))
