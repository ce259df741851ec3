"""The journal: events in a hash chain, and readings in batches, in one SQLite file."""
