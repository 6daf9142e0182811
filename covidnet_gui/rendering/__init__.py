"""Overlays, plots and the PDF, shared by the screen and the report. QtGui only."""
