"""Sensor nodes that send Firedamp's own frames. Several may share a serial line or a radio modem."""

import time
from collections.abc import Mapping
from typing import Annotated, cast

from msgspec import Meta, field

from firmware_bridge.device import Attachment, BadFrame, DeviceFault, Measurement, Message, Messages
from firmware_bridge.protocols.node_frames import MAX_CHANNELS, NodeFrame, NodeFrameFinder
from firmware_bridge.protocols.node_sequence import Fresh, NodeSequence, Stamp
from firmware_bridge.readings import Field, Frame
from firmware_bridge.serial_device import Port, SerialDevice


class Node(SerialDevice, kw_only=True):
    node_id: Annotated[int, Meta(ge=0, le=255)]
    names: Annotated[tuple[str, ...], Meta(min_length=1, max_length=MAX_CHANNELS)] = field(name="fields")

    def __post_init__(self) -> None:
        super().__post_init__()
        self.names = tuple(name.lower() for name in self.names)
        if len(set(self.names)) < len(self.names):
            raise ValueError("`fields` has a name twice; give each its own")

    def location(self) -> str:
        return f"{self.port} node {self.node_id}"

    def fields(self) -> Mapping[str, Field]:
        return dict.fromkeys(self.names, Field())

    def decode(self, frame: NodeFrame, fresh: Fresh, device_index: int) -> Message:
        """Give the frame's readings the names in `fields`."""
        if len(frame.readings) != len(self.names):
            trouble = f"node {self.node_id} sends {len(frame.readings)} channels; name each in `fields`"
            return DeviceFault(self.names, trouble, frame.raw, device_index)
        readings: Frame = dict(zip(self.names, frame.readings, strict=True))
        return Measurement(readings, frame.raw, device_index, fresh.lost_frames, fresh.rebooted)

    def talk(self, port: Port, attachments: list[Attachment]) -> Messages:
        nodes = [cast(Node, attachment.device) for attachment in attachments]
        indexes = {node.node_id: index for index, node in enumerate(nodes)}
        sequences = [NodeSequence(node.stale_s) for node in nodes]
        finder = NodeFrameFinder()
        while True:
            frames, discarded = finder.feed(port.read_waiting())
            if discarded:  # nothing says whose they were
                yield from (BadFrame(discarded, index) for index in indexes.values())
            for frame in frames:
                index = indexes.get(frame.node_id)
                if index is None:
                    continue  # another gateway's, on the same radio channel
                if fresh := sequences[index].accept(Stamp(frame.boot, frame.sequence), time.monotonic()):
                    yield nodes[index].decode(frame, fresh, index)
            yield None
