"""File readers, atomic output and the disk cache."""
