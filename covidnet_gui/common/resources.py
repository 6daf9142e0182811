"""The paths of the bundled models, assets and guides."""

from pathlib import Path

from covidnet_gui.messages.translation import get_language

_PACKAGE_DIRECTORY = Path(__file__).parents[1]
# A wheel or a frozen build holds them inside the package; a checkout holds them beside it.
_BUNDLE_DIRECTORY = _PACKAGE_DIRECTORY / "bundled"
_RESOURCE_ROOT = _BUNDLE_DIRECTORY if _BUNDLE_DIRECTORY.is_dir() else _PACKAGE_DIRECTORY.parent

MODEL_DIRECTORY = _RESOURCE_ROOT / "models"
ASSET_DIRECTORY = _RESOURCE_ROOT / "assets"
GUIDE_PATH = _RESOURCE_ROOT / "docs" / "guide.md"


def get_guide_path() -> Path:
    """Return the guide in the active language, or the English one if there is none."""
    translated_path = GUIDE_PATH.with_suffix(f".{get_language()}.md")
    return translated_path if translated_path.is_file() else GUIDE_PATH
