"""The table reader that every trainer command uses. It turns files into named columns and their values."""
