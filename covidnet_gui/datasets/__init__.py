"""Labeled data: manifests, samples and splits."""
