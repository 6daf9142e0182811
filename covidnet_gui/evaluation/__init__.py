"""Metrics, operating points and plots, from results and labels. Needs no TensorFlow."""
