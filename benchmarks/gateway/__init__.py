"""The gateway's speed, size and wear, each beside its peer and its target. Linux only.

A target is a ratio to the peer in the same run, a count or a size. It is never a time, which follows the machine.
"""
