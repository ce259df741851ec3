"""A simulated table and log with Chinese channel names, through export, init and replay."""

import tomllib

import numpy as np
import pytest

from edge import load_model
from tests.support import export, train
from tests.trainer.report.pages import Page

METHANE = "上隅角瓦斯"
HEADERS = f"{METHANE}(%),回风巷风速（m/s）,工作面温度(℃),电机温度(℃)"


def air_text(methane, random):
    return (
        f"{methane:.2f},{random.uniform(1, 3):.2f},{random.uniform(18, 24):.1f},{random.uniform(50, 60):.1f}"
    )


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """A model of a table that calls methane safe up to 1.2 %, which is past the alarm limit."""
    folder = tmp_path_factory.mktemp("chinese")
    random = np.random.default_rng(0)
    rows = [
        f"{air_text(ch4, random)},{'安全' if ch4 < 1.2 else '危险'}" for ch4 in random.uniform(0.1, 2, 60)
    ]
    table = folder / "表.csv"
    table.write_text("\n".join([f"{HEADERS},等级", *rows]), "gbk")
    options = ["--label", "等级", "--levels", "安全，危险", "--limits", "cn", "--folds", 2, "--budget", 4]
    return export(table, folder / "矿", *options)


def test_the_report_checks_the_labels_against_the_limits_of_the_gas_in_a_name(model):
    html = model.with_suffix(".html").read_text("utf-8")
    page = Page(html)
    assert f"{METHANE} cn alarm ≥ 1 %vol" in page["limits"] and METHANE in page.charts
    assert "a statutory limit is broken" in page["cautions"]
    assert "电机温度" not in page["limits"]  # a motor's temperature is not the air's


def test_a_cut_off_limit_is_drawn_as_an_alarm(model):
    html = model.with_suffix(".html").read_text("utf-8")
    assert "cn cutoff ≥ 1.5 %vol" in Page(html)["sweep"]
    methane_chart = html.partition(f'aria-label="{METHANE}"')[2].partition("</svg>")[0]
    assert methane_chart.count('class="alarm"') == 2 and 'class="warning"' not in methane_chart


def test_init_keeps_the_limits_of_the_air_and_replay_names_the_channel(model, tmp_path):
    random = np.random.default_rng(1)
    rows = [f"{30 * row},{air_text(1.6 if row == 20 else 0.2, random)}" for row in range(40)]
    log, config = tmp_path / "日志.csv", tmp_path / "配置.toml"
    log.write_text("\n".join([f"时间,{HEADERS}", *rows]), "utf-8")
    result = train("init", "--model", model, "--log", log, "--limits", "cn", "-o", config)
    assert result.exit_code == 0, result.output
    channels = tomllib.loads(config.read_text("utf-8"))["channels"]
    assert [name for name, keys in channels.items() if keys.get("limits") == "none"] == ["电机温度"]

    result = train("replay", config, log, "-o", tmp_path / "回放")
    assert f"{METHANE} 1.6" in result.stdout, result.output
    assert set(channels) <= set(Page((tmp_path / "回放.html").read_text("utf-8")).charts)


def test_a_forecast_is_judged_at_the_limit_of_the_gas_in_a_name(tmp_path):
    random = np.random.default_rng(0)
    methane = 0.7 + 0.45 * np.sin(np.arange(1500) / 20) + random.normal(0, 0.01, 1500)
    rows = [
        f"2026-03-02 {i // 120:02}:{i // 2 % 60:02}:{i % 2 * 30:02},{ch4:.2f}"
        for i, ch4 in enumerate(methane)
    ]
    log = tmp_path / "log.csv"
    log.write_text("\n".join([f"时间,{METHANE}(%)", *rows]), "utf-8")
    result = train(
        "forecast", log, "--target", METHANE, "--horizon", "3min", "--budget", 4, "-o", tmp_path / "f"
    )
    assert result.exit_code == 0, result.output
    assert load_model(tmp_path / "f.lssvm").card.trigger.limit == 1.0
