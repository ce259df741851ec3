"""The daemon: the ports, clock, files and threads around the monitor. Start to read at loop.py."""
