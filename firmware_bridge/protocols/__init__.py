"""Frames, register maps and conversions: bytes in, readings out, with no port, bus, clock or thread."""
