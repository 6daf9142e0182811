"""Training of the cough models."""
