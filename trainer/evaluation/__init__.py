"""Measures how accurate and how safe a model is, on rows that it never saw."""
