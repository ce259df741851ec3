import os

import msgspec

from firmware_bridge.device import Attachment
from firmware_bridge.drivers.node import Node
from firmware_bridge.readings import Quality
from firmware_bridge.relays import Relays
from firmware_bridge.simulated.node import node_frame
from tests.firmware_bridge.rig import frame_of, talking


def test_nodes_share_a_port(cable):
    nodes = [
        msgspec.convert({"driver": "node", "port": str(cable.path), "node_id": n, "fields": [name]}, Node)
        for n, name in [(4, "CH4"), (9, "co")]
    ]
    messages = talking(*[Attachment(node, Relays()) for node in nodes])
    next(messages)
    for stamp in [(4, 1, 0), (9, 1, 0), (5, 1, 0), (5, 1, 1), (9, 1, 3), (9, 1, 3), (4, 2, 0)]:
        os.write(cable.far, node_frame(*stamp, [(1, stamp[0])]))
    os.write(cable.far, node_frame(4, 2, 1, [(1, 0), (1, 0)]))
    co, ch4, miscounted = (next(filter(None, messages)) for _ in range(3))
    assert (co.device_index, co.frame, co.lost_frames, co.rebooted) == (1, {"co": 9}, 2, False)
    assert (ch4.device_index, ch4.frame, ch4.rebooted) == (0, {"ch4": 4}, True)
    assert frame_of(miscounted) == {"ch4": Quality.OFFLINE}
    assert "sends 2 channels" in miscounted.trouble
