"""Normalization of text that users type or that files supply."""

from itertools import groupby
from unicodedata import category, combining, normalize


def replace_surrogates(text: str) -> str:
    """Replace the lone surrogates that stand for undecodable bytes in a file name."""
    return text.encode(errors="replace").decode()


def fold_text(text: str) -> str:
    """Remove case and accents, for comparison and search."""
    decomposed = normalize("NFKD", text.casefold())
    return "".join(character for character in decomposed if not combining(character))


def split_words(text: str) -> list[str]:
    """Return the folded words of `text`, without punctuation."""
    runs = groupby(fold_text(text), _is_word_character)
    return ["".join(characters) for is_word, characters in runs if is_word]


def _is_word_character(character: str) -> bool:
    """Unlike `\\w`, this includes marks, which are the vowels of Devanagari, Bengali and Thai."""
    return category(character)[0] in "LMN"
