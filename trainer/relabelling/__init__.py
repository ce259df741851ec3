"""Choosing rows to label, and correcting a model with a few labelled rows."""
