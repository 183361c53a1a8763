"""Readers of track files, and the format of saved tracks."""
