"""Finding and reading the times of a table."""
