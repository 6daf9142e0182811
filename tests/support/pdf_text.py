"""Extracts the text of a PDF."""

from io import BytesIO

from pypdf import PdfReader


def extract_page_texts(content):
    """Return each page's text with no whitespace, since extraction does not preserve it."""
    pages = PdfReader(BytesIO(content)).pages
    return [remove_whitespace(page.extract_text()) for page in pages]


def contains_text(content, expected):
    return remove_whitespace(expected) in "".join(extract_page_texts(content))


def remove_whitespace(text):
    return "".join(text.split())
