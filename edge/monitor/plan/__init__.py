"""The parts of a `Plan`: the channels, limits, models and outputs that the config gives the monitor."""
