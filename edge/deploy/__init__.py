"""Putting a new model on a gateway. This runs in the console, or in a process of its own."""
