"""The console: a process of its own, for a technician at a serial terminal."""
