"""The model: its card, its maths, its two file formats and its compiled routine."""
