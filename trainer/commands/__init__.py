"""The edge-train commands. Each makes one call, and prints what came of it."""
