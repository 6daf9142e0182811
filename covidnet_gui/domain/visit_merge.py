"""The three-way merge of a visit that two writers changed."""

from collections.abc import Iterable
from dataclasses import fields, replace
from typing import Any

from covidnet_gui.domain.observations import VitalSigns
from covidnet_gui.domain.patient import Patient
from covidnet_gui.domain.visit import Attachment, PendingFile, Visit, VisitFile

_PLAIN_FIELDS = ("created_at", "stated_age_years", "lab_results", "referral")


def merge_visits(base: Visit, local: Visit, remote: Visit) -> Visit:
    """Apply the changes from `base` to `local` on top of `remote`.

    Where both sides changed one field, `local` wins, except that both notes are kept.
    """
    vital_signs = _merge_fields(
        base.vital_signs, local.vital_signs, remote.vital_signs, VitalSigns.__struct_fields__
    )
    # `replace_files` checks the review against the films of the side that made it.
    reviewed = local if local.review != base.review else remote
    merged = replace(
        reviewed,
        patient=_merge_patients(base.patient, local.patient, remote.patient),
        vital_signs=VitalSigns(**vital_signs),
        note=merge_notes(base.note, local.note, remote.note),
        **_merge_fields(base, local, remote, _PLAIN_FIELDS),
    )
    files = (
        _merge_files(base.files.get(key), local.files.get(key), remote.files.get(key))
        for key in remote.files | local.files
    )
    return merged.replace_files(file for file in files if file)


def merge_notes(base: str, local: str, remote: str) -> str:
    if local == base:
        return remote
    if remote in (base, local, ""):
        return local
    if base and remote.endswith(f"\n{base}"):  # the result of an earlier merge with this writer
        return remote.removesuffix(base) + local
    return f"{remote}\n{local}" if local else remote


def _merge_fields(
    base: object, local: object, remote: object, names: Iterable[str]
) -> dict[str, Any]:
    return {
        name: getattr(remote if getattr(local, name) == getattr(base, name) else local, name)
        for name in names
    }


def _merge_patients(base: Patient, local: Patient, remote: Patient) -> Patient:
    if local.key != base.key:
        return local
    return Patient(**_merge_fields(base, local, remote, [field.name for field in fields(Patient)]))


def _merge_files(
    base: VisitFile | None, local: VisitFile | None, remote: VisitFile | None
) -> VisitFile | None:
    if not local or not remote:
        return None if base else local or remote
    merged = remote
    if isinstance(local, Attachment):
        if isinstance(remote, PendingFile):
            merged = remote if isinstance(base, Attachment) else local
        elif local.analysis.result == remote.analysis.result:
            merged = local  # keeps the arrays that are already loaded
    is_unchanged = base and base.confirmed_identity == local.confirmed_identity
    confirmed_identity = (remote if is_unchanged else local).confirmed_identity
    if merged.confirmed_identity == confirmed_identity:
        return merged
    return replace(merged, confirmed_identity=confirmed_identity)
