"""The DICOM attributes that a result keeps."""

from msgspec import Struct, field


class DicomMetadata(Struct, frozen=True):
    """Each field is empty or None where the file does not state it."""

    patient_id: str = field(name="patient_id", default="")
    patient_name: str = field(name="patient_name", default="")
    age_years: float | None = field(name="age", default=None)
    study_date: str = field(name="date", default="")  # ISO 8601
    view: str = field(name="view", default="")
    has_orientation_tag: bool = field(name="sides_tagged", default=False)
    issuer: str = field(name="issuer", default="")
    birth_date: str = field(name="birth_date", default="")  # ISO 8601
    sex: str = field(name="sex", default="")  # a value of `Sex`
    acquired_at: str = field(name="acquired_at", default="")  # ISO 8601, local time
    study_uid: str = field(name="study_uid", default="")
    series_uid: str = field(name="series_uid", default="")
    instance_uid: str = field(name="instance_uid", default="")
    # The side of one pixel of `XrayAnalysis.pixels`.
    pixel_spacing_mm: float | None = field(name="pixel_spacing_mm", default=None)
