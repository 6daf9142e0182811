"""From an image file to an XrayResult."""
