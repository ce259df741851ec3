"""From a path to column names and blocks of cells, for each format of file."""
