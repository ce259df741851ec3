"""Driving the gateway's monitor from a log, and summing up what it would have done."""
