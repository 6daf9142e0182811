"""Copies a DICOM image with only the attributes that are needed to display it."""

from collections import defaultdict
from io import BytesIO

from pydicom import Dataset
from pydicom.uid import UID, SecondaryCaptureImageStorage, generate_uid

from covidnet_gui.dicom.attributes import get_integer, get_text, get_value
from covidnet_gui.dicom.decoders import decode_frames, extract_stored_values

# Every other attribute is dropped, at any depth: private ones, overlays, dates and free text.
ALLOWED_KEYWORDS = frozenset(
    (
        *("Modality", "ImageType", "PresentationIntentType", "ConversionType"),
        *("PatientSex", "PatientAge", "BodyPartExamined", "ViewPosition", "PatientOrientation"),
        *("Laterality", "ImageLaterality", "KVP", "BurnedInAnnotation"),
        *("PixelSpacing", "ImagerPixelSpacing", "PixelAspectRatio", "PixelSpacingCalibrationType"),
        *("NominalScannedPixelSpacing", "EstimatedRadiographicMagnificationFactor"),
        *("PixelPaddingValue", "PixelPaddingRangeLimit"),
        *("PixelIntensityRelationship", "PixelIntensityRelationshipSign", "LossyImageCompression"),
        *("RescaleIntercept", "RescaleSlope", "RescaleType", "ModalityLUTSequence"),
        *("WindowCenter", "WindowWidth", "VOILUTFunction", "VOILUTSequence"),
        *("PresentationLUTShape", "PresentationLUTSequence"),
        *("LUTDescriptor", "LUTData", "ModalityLUTType"),
        *(
            f"{channel}PaletteColorLookupTable{part}"
            for channel in ("Red", "Green", "Blue")
            for part in ("Descriptor", "Data")
        ),
        *("ShutterShape", "ShutterPresentationValue", "VerticesOfThePolygonalShutter"),
        *("ShutterLeftVerticalEdge", "ShutterRightVerticalEdge"),
        *("ShutterUpperHorizontalEdge", "ShutterLowerHorizontalEdge"),
        *("CenterOfCircularShutter", "RadiusOfCircularShutter"),
    )
)
# Type 2 attributes, which must be present but may be empty.
EMPTY_KEYWORDS = (
    *("PatientName", "PatientBirthDate", "PatientSex", "StudyDate", "StudyTime", "StudyID"),
    *("ReferringPhysicianName", "AccessionNumber", "SeriesNumber", "InstanceNumber"),
    "Manufacturer",
)
SHARED_UID_KEYWORDS = ("StudyInstanceUID", "SeriesInstanceUID")


class Deidentifier:
    """Gives the images of one patient the same `patient_id`, and each UID one replacement."""

    def __init__(self, patient_id: str) -> None:
        self._patient_id = patient_id
        self._new_uids: dict[str, UID] = defaultdict(lambda: generate_uid(prefix=None))

    def deidentify_image(self, source: Dataset) -> bytes:
        """Return an uncompressed DICOM file. Raises ValueError unless `source` has one frame."""
        dataset = _copy_allowed_attributes(source)
        _copy_pixel_values(source, dataset)
        for keyword in EMPTY_KEYWORDS:
            dataset.setdefault(keyword)
        for keyword in SHARED_UID_KEYWORDS:
            setattr(dataset, keyword, self._new_uids[f"{keyword} {get_text(source, keyword)}"])
        dataset.SOPInstanceUID = generate_uid(prefix=None)
        dataset.SOPClassUID = get_text(source, "SOPClassUID") or SecondaryCaptureImageStorage
        dataset.PatientID = self._patient_id
        dataset.PatientIdentityRemoved = "YES"
        dataset.DeidentificationMethod = "COVIDNet allow-list; pixel data is not cleaned"
        buffer = BytesIO()
        dataset.save_as(buffer, enforce_file_format=True)
        return buffer.getvalue()


def _copy_allowed_attributes(source: Dataset) -> Dataset:
    dataset = Dataset()
    for keyword in ALLOWED_KEYWORDS:
        if get_value(source, keyword) is None:
            continue
        element = source[keyword]
        if element.VR == "SQ":
            setattr(dataset, keyword, [_copy_allowed_attributes(item) for item in element.value])
        else:
            dataset.add(element)
    return dataset


def _copy_pixel_values(source: Dataset, dataset: Dataset) -> None:
    """Decode them, since a JPEG stream may hold EXIF and unused bits may hold an overlay."""
    (words,) = decode_frames(source)
    values = extract_stored_values(words, source)
    is_color = values.ndim == 3
    photometric = "RGB" if is_color else get_text(source, "PhotometricInterpretation").upper()
    word_size = values.dtype.itemsize * 8
    sign_bit_count = 1 if values.dtype.kind == "i" else 0
    used_bits = max(int(values.max()), ~int(values.min())).bit_length() + sign_bit_count
    bits_stored = min(max(get_integer(source, "BitsStored"), used_bits), word_size)
    dataset.set_pixel_data(values, photometric, bits_stored, generate_instance_uid=False)
