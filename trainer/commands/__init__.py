"""What each edge-train command runs and prints, and the options that the commands share."""
