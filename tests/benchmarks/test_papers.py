"""The papers' protocol, on the two tables in examples/."""

from benchmarks.papers import gas_monitoring
from benchmarks.papers.markdown import table


def test_the_protocol_tunes_on_the_test_rows_of_the_mine_tables(monkeypatch):
    monkeypatch.setattr(gas_monitoring, "RUNS", 1)
    rows = gas_monitoring.mine_rows("outburst_risk", 12, 25, (100, 100, 100), 100, (100, 83.3))
    assert "| PSO / ABC / GA | 100.0 / 100.0 / 100.0 | 100.0 / 100.0 / 100.0 | " in table("Outburst", rows)
    assert min(rows["PSO / ABC / GA"][2]) > 80

    def best(ordered):
        _, holdout = gas_monitoring.mine_split("gas_environment", 10, ordered)
        assert len(holdout.train.rows) == len(holdout.test.rows) == 10
        return max(gas_monitoring.tuned_on_test_rows([holdout], 4, 50))

    assert best(ordered=False) < best(ordered=True) == 100
