"""Drafting a first config from a model, a log or both."""
