"""Frames, register maps and conversions that drivers are built from."""
