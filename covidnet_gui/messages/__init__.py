"""Converts codes to display text, through the gettext catalogs."""
