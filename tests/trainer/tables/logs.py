"""One small log, and the means to read it as replay does."""

from datetime import UTC, datetime

import numpy as np

from edge.config.gateway import read_config
from tests.support import write_config
from trainer.replay.log import NOT_SAMPLED, QUALITIES
from trainer.replay.table_log import table_log
from trainer.tables.notices import Notices
from trainer.tables.options import ReadOptions

CHANNELS = """[channels]
ch4 = { device = "node", unit = "%vol", range = [0, 5], field = "G1" }
co = { device = "node", unit = "ppm", range = [0, 2000] }
"""
START = datetime(2025, 6, 17, 9, 30, tzinfo=UTC).timestamp()
METHANE = [0.25, 0.7, 1.65, 2.1, 0.45, 0.3]
MONOXIDE = [4, 6, 130, 160, 9, 5]
CLEAN = [(START + 20 * row, ch4, co) for row, (ch4, co) in enumerate(zip(METHANE, MONOXIDE, strict=True))]


def lines(template, rows=CLEAN):
    """Fill the template for each row. It may use t, s (seconds from the start), n, ch4, co and co_vol."""
    return "".join(
        template.format(
            t=datetime.fromtimestamp(time, UTC),
            s=round(time - START),
            n=n,
            ch4=ch4,
            co=co,
            co_vol=co / 10_000,
        )
        + "\n"
        for n, (time, ch4, co) in enumerate(rows)
    )


def replayed(folder, files, notices=None, channels=CHANNELS, **options):
    """Return each row's time and readings. A bad one is its quality, with any number, and one not sampled is None."""
    logs = folder / "logs"
    logs.mkdir(exist_ok=True)
    for name, content in (files if isinstance(files, dict) else {"log.csv": files}).items():
        (logs / name).parent.mkdir(exist_ok=True)
        (logs / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    path = logs if isinstance(files, dict) else logs / "log.csv"
    config = read_config(write_config(folder, rest=channels))
    told = Notices(([] if notices is None else notices).append)
    rows = []
    for block in table_log([path], [config], ReadOptions(**options), told):
        columns = [map(reading, *samples) for samples in block.samples[0].values()]
        rows += zip(block.times.tolist(), *columns, strict=True)
    return rows


def reading(value, quality):
    if quality in (0, NOT_SAMPLED):
        return None if quality else float(value)
    return QUALITIES[quality].value if np.isnan(value) else (QUALITIES[quality].value, float(value))
