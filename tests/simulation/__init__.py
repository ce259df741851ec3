"""The daemon's real wiring on a simulated clock, disk, lines and relay board. docs/reference/trials.md describes it."""
