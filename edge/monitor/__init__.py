"""The monitor: time and readings in, a verdict out. It has no clock, port, file or thread."""
