"""Readers of accelerometer files and app exports."""
