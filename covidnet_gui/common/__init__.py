"""Errors, limits, paths and file utilities that every layer uses."""
