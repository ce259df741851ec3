from edge.daemon.storage.state_dir import claim


def test_a_start_removes_the_daemons_own_drafts_and_leaves_a_consoles(tmp_path):
    own = ["alarms.json", "health-simulated.json", "mqtt-position.json", "mqtt-position-reports.json"]
    for name in [*own, "pin.json"]:
        (tmp_path / f".{name}.123.tmp").touch()
    claim(tmp_path, "it is taken")
    assert [path.name for path in tmp_path.iterdir()] == [".pin.json.123.tmp"]
