"""What each edge-train command does, step by step."""
