"""From a TOML file to checked channels, limits and devices."""
