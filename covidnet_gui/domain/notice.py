"""A coded reason or note. `messages.notices.format_notice` converts it to text."""

from typing import Self

from msgspec import Struct, field

VERBATIM_CODE = "verbatim"


class Notice(Struct, frozen=True):
    """`code` is a member of an enum in `domain.codes`. Its value is stored, so it never changes."""

    code: str = field(name="code")
    parameters: dict[str, str | int | float] = field(name="parameters", default_factory=dict)

    @classmethod
    def from_text(cls, text: str) -> Self:
        """Wrap a sentence that has no code, such as one in a format 1 store."""
        return cls(VERBATIM_CODE, {"text": text})
