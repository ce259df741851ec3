"""What the daemon keeps on the disk. The deciding loop uses it through storage.py alone."""
