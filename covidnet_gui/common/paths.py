"""The location of the data directory."""

import os
from pathlib import Path


def get_data_directory() -> Path:
    from platformdirs import user_data_path

    return Path(os.environ.get("COVIDNET_DATA") or user_data_path("COVIDNet", appauthor=False))
