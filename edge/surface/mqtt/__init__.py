"""The MQTT link, as docs/surface.md describes it."""
