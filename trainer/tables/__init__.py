"""The one table reader behind every trainer command: file, grid of text, named columns, values."""
