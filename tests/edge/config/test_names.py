"""Names in any script and letter case, from the config to the monitor, the journal and the report."""

from edge.monitor.inputs import Inhibit
from edge.report.page import report_page
from tests.monitors import monitor_for, step
from tests.recorded_gateway import RecordedGateway

CHINESE = """
[devices."继电器板"]
driver = "pcf8574"
[channels]
"上隅角瓦斯" = { device = "node", field = "ch4", unit = "%vol", range = [0, 4] }
[derived]
"瓦斯增速" = { formula = "rate", of = ["上隅角瓦斯"] }
[outputs]
"工作面电源" = { device = "继电器板", relay = 0, role = "trip", channels = ["上隅角瓦斯"] }
"""
TWO_CASES = """
[devices.Node]
driver = "pcf8574"
[channels]
ch4 = { device = "node", unit = "%vol", range = [0, 4] }
CH4 = { device = "node", field = "roof", unit = "%vol", range = [0, 4] }
[outputs]
power = { device = "Node", relay = 0, role = "trip", channels = ["ch4"] }
Power = { device = "Node", relay = 1, role = "trip", channels = ["CH4"] }
"""


def test_chinese_names_reach_the_report(tmp_path):
    gateway = RecordedGateway(tmp_path, wiring=CHINESE)
    for methane in (0.3, 1.6, 0.3):
        gateway.run(40, ch4=None, o2=None, 上隅角瓦斯=methane)
    gateway.do(Inhibit("上隅角瓦斯", 60))
    gateway.stop()
    report = gateway.report(0, 121)
    assert list(report.channels) == ["上隅角瓦斯", "瓦斯增速"]
    assert [(cut.output, cut.channels) for cut in report.cuts] == [("工作面电源", ["上隅角瓦斯"])]
    assert [inhibit.channels for inhibit in report.inhibits] == [["上隅角瓦斯"]]
    assert "上隅角瓦斯 1.6 %vol" in report_page(report)


def test_names_that_differ_only_in_case_stay_apart(tmp_path):
    verdict = step(monitor_for(tmp_path, rest=TWO_CASES), 0, {"ch4": 0.3, "CH4": 2.0})
    assert verdict.outputs == {"power": True, "Power": False}
