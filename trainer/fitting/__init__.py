"""Tunes and fits a model, given a dataset and a recipe."""
