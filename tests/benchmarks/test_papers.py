"""The papers' protocol, on the two tables in examples/."""

from benchmarks.papers import mines
from benchmarks.papers.gas_monitoring import tuned_on_test_rows
from benchmarks.papers.markdown import table


def test_the_protocol_tunes_on_the_test_rows_of_the_outburst_table(monkeypatch):
    monkeypatch.setattr(mines, "RUNS", 1)
    rows = mines.outburst_rows()
    assert "| PSO / ABC / GA | 100.0 / 100.0 / 100.0 | 100.0 / 100.0 / 100.0 | " in table("Outburst", rows)
    assert min(rows["PSO / ABC / GA"][2]) > 80


def test_the_gas_table_gives_the_published_accuracy_when_trained_on_its_last_ten_rows():
    on_first, on_last = mines.both_halves(mines.read_mine("gas_environment"))
    assert on_last.test_accuracy(*mines.GAS_BEST.values()) == 90
    assert max(tuned_on_test_rows([on_first], 4, 50)) == 60
