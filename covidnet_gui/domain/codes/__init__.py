"""Codes of the reasons and notes in results, one module for each producer."""
