"""Loads, verifies and runs a model directory."""
