"""Reads each format of file as column names and blocks of cells."""
