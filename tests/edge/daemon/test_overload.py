import shutil

from edge import load_model
from edge.client import ask
from edge.control import Request
from edge.model.summary import inference_text
from tests.support import EXAMPLES, SAFE, feed, run, write_config

BURST = 20_000


def counted(folder):
    report = ask(folder / "state", Request()).latency
    return report.frames + report.skipped


def reads(temperature):
    return lambda verdict: verdict["channels"]["temperature"]["value"] == temperature


def test_a_burst_hides_no_peak_and_every_frame_is_counted(tmp_path, cable, gas_model, start_daemon):
    daemon = start_daemon(write_config(tmp_path, model=gas_model))
    feed(daemon, cable, "ok")
    cable.send(SAFE | {"temperature": 22})  # once this is judged, no earlier frame is on its way
    daemon.until(reads(22))
    before = counted(tmp_path)

    for index in range(BURST - 1):
        cable.send(SAFE | {"ch4": 1.8} if index == BURST // 2 else SAFE)
    cable.send(SAFE | {"temperature": 23})

    newest = daemon.until(reads(23))
    assert newest["class"] and newest["latency_ms"] is not None
    assert counted(tmp_path) - before == BURST
    assert any(event["text"].startswith("ch4 1.8") for event in daemon.events("alarm"))


def test_bench_holds_a_config_to_its_latency_budget(tmp_path, gas_model):
    shutil.copy(gas_model, tmp_path)
    config = tmp_path / "gateway.toml"
    example = (EXAMPLES / config.name).read_text("utf-8")
    config.write_text(example, "utf-8")
    within = run("edge-daemon", "bench", config)
    assert within.returncode == 0, within.stderr
    assert f"Inference: {inference_text(load_model(gas_model))}." in within.stdout

    config.write_text(example.replace("latency_budget_ms = 50", "latency_budget_ms = 0.001"), "utf-8")
    over = run("edge-daemon", "bench", config)
    assert over.returncode != 0
    assert "the budget is 0.001 ms" in over.stderr
    assert "Inference: " in over.stderr
