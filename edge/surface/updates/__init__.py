"""The link that brings signed models from the broker, as docs/updates.md describes it."""
