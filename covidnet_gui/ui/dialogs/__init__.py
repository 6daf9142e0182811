"""Dialogs, message boxes and file choosers."""
