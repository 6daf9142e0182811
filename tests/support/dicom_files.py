"""Writes small DICOM files, including malformed ones."""

import imagecodecs
import pydicom
from pydicom import Dataset, uid
from pydicom.dataelem import RawDataElement
from pydicom.encaps import encapsulate
from pydicom.tag import Tag

JPEG_XL_LOSSLESS = uid.UID("1.2.840.10008.1.2.4.110")
ENCODERS = {
    uid.JPEGBaseline8Bit: lambda pixels, bits: imagecodecs.jpeg_encode(pixels, 100),
    uid.JPEGExtended12Bit: lambda pixels, bits: imagecodecs.jpeg_encode(pixels, 100),
    uid.JPEGLosslessSV1: lambda pixels, bits: imagecodecs.jpeg_encode(
        pixels.view(f"u{pixels.itemsize}"), lossless=True, bitspersample=pixels.itemsize * 8
    ),
    uid.JPEGLSLossless: lambda pixels, bits: imagecodecs.jpegls_encode(
        pixels.view(f"u{pixels.itemsize}")
    ),
    uid.JPEG2000Lossless: lambda pixels, bits: imagecodecs.jpeg2k_encode(
        pixels, codecformat="J2K", bitspersample=bits, reversible=True
    ),
    uid.HTJ2KLossless: lambda pixels, bits: imagecodecs.htj2k_encode(pixels, reversible=True),
    JPEG_XL_LOSSLESS: lambda pixels, bits: imagecodecs.jpegxl_encode(
        pixels.view(f"u{pixels.itemsize}"), lossless=True, effort=1
    ),
}


def write_dicom(path, pixels, photometric="MONOCHROME2", bits=None, *, elements=(), **tags):
    """A tag's value may be `(VR, bytes)`, written unchecked. `elements` are `(tag, VR, value)`."""
    dataset = Dataset()
    dataset.SOPClassUID = uid.DigitalXRayImageStorageForPresentation
    dataset.SpecificCharacterSet = "ISO_IR 192"
    dataset.set_pixel_data(pixels, photometric, pixels.itemsize * 8)
    if bits:
        dataset.BitsStored, dataset.HighBit = bits, bits - 1
    raw_values = {keyword: value for keyword, value in tags.items() if isinstance(value, tuple)}
    for keyword, value in tags.items():
        if keyword == "PixelPaddingValue":
            dataset.add_new(keyword, "SS" if pixels.dtype.kind == "i" else "US", value)
        elif keyword not in raw_values:
            setattr(dataset, keyword, value)
    for element in elements:
        dataset.add_new(*element)
    dataset.save_as(path, enforce_file_format=True)
    if raw_values:
        dataset = pydicom.dcmread(path)
        for keyword, (vr, value) in raw_values.items():
            value += b" " * (len(value) % 2)
            dataset[keyword] = RawDataElement(Tag(keyword), vr, len(value), value, 0, False, True)
        dataset.save_as(path)
    return path


def compress_dicom(path, syntax, frames=None, **tags):
    """Compress the file in place, or replace its pixel data with the codestreams `frames`."""
    dataset = pydicom.dcmread(path)
    frames = frames or [ENCODERS[syntax](dataset.pixel_array, dataset.BitsStored)]
    dataset.add_new("PixelData", "OB", encapsulate([bytes(frame) for frame in frames]))
    dataset["PixelData"].is_undefined_length = True
    dataset.file_meta.TransferSyntaxUID = syntax
    dataset.update(tags)
    dataset.save_as(path, implicit_vr=False, little_endian=True, force_encoding=True)
    return path


def create_item(**tags):
    item = Dataset()
    item.update(tags)
    return item
