"""Forecasting the highest value of a channel over the next minutes."""
