"""Data, networks, presets and export. TensorFlow lives only here."""

import os

# TensorFlow reads these once, on import.
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
