"""The four papers' tables, repeated. docs/reference/papers.md has the method and the results."""
