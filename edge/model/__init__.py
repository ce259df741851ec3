"""The model: its card, its maths, its two file formats and the fast path for one row."""
