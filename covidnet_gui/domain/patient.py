"""A patient, and the attributes that identify one."""

import os
from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum

ADULT_AGE_YEARS = 18


def generate_key() -> str:
    """Return a random primary key."""
    return os.urandom(16).hex()


class Sex(StrEnum):
    FEMALE = "female"
    MALE = "male"
    OTHER = "other"


@dataclass(frozen=True)
class Patient:
    """Identity is `patient_id`, `issuer`, `name` and `birth_date` together."""

    key: str = field(default_factory=generate_key)
    patient_id: str = ""
    issuer: str = ""
    name: str = ""
    birth_date: date | None = None
    sex: Sex | None = None

    @property
    def is_named(self) -> bool:
        return bool(self.patient_id.strip() or self.name.strip())
