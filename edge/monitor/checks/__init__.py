"""Everything that can raise a warning, fault or alarm from the readings."""

from edge.monitor.checks.base import Check
from edge.monitor.checks.dropout import DropoutCheck
from edge.monitor.checks.forecast import ForecastCheck
from edge.monitor.checks.limits import LimitCheck
from edge.monitor.checks.model import ModelCheck
from edge.monitor.checks.quality import QualityCheck

CHECKS: list[type[Check]] = [QualityCheck, DropoutCheck, LimitCheck, ModelCheck, ForecastCheck]
