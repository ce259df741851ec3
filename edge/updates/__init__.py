"""Signed models: their keys, their format, and the serial numbers that a gateway has taken. See docs/updates.md."""
