"""The work of the edge-train commands, as functions that take plain values and print nothing."""
