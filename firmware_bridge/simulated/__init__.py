"""Simulated devices, at the level of bytes and registers, for trying a config with no hardware."""
