"""The gateway's speed, size and wear, each beside its peer and its target. Linux only."""
