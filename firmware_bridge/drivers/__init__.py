"""One file for each kind of device: its config keys, a pure decoder and its read loop."""
