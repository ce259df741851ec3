"""The read-only Modbus TCP server, as docs/scada.md describes it."""
