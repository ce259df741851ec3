"""Bytes on wires: sensor drivers and their simulated devices. Knows nothing of models or limits."""
