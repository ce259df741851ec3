"""The read-only Modbus TCP server, as docs/surface.md describes it."""
