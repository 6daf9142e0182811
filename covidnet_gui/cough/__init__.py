"""From an audio file to a `CoughResult`."""
