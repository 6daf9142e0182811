"""Detects a file's type from its first bytes. Suffixes only guide dialogs and searches."""

import re
from pathlib import Path

IMAGE_SUFFIXES = (
    *(".dcm", ".dicom", ".png", ".jpg", ".jpeg", ".heic", ".heif", ".tif", ".tiff", ".bmp"),
    *(".webp", ".gif", ".jp2", ".jxl", ".pdf"),
)
AUDIO_SUFFIXES = (
    *(".wav", ".mp3", ".m4a", ".aac", ".flac", ".ogg", ".oga", ".opus"),
    *(".webm", ".wma", ".amr", ".3gp", ".aiff", ".caf", ".mp4"),
)
ARCHIVE_SUFFIXES = (".zip",)
_PREFIX_SIZE = 1024

# By FFmpeg's demuxer. Allowing only these keeps it from following a playlist to the network.
_AUDIO_SIGNATURES = {
    "wav": rb"(RIFF|RF64)....WAVE",
    "flac": rb"fLaC",
    "ogg": rb"OggS",
    "aac": rb"\xff[\xf0\xf1\xf8\xf9]",
    "mp3": rb"ID3|\xff[\xe2\xe3\xf2-\xf5\xfa-\xfd]",
    "mov": rb"....ftyp(?!hei|hev|mif1|msf1|avi[fs])",
    "matroska": rb"\x1a\x45\xdf\xa3",
    "asf": rb"\x30\x26\xb2\x75",
    "amr": rb"#!AMR",
    "aiff": rb"FORM....AIF",
    "caf": rb"caff",
    "au": rb"\.snd",
}
AUDIO_DEMUXERS = tuple(_AUDIO_SIGNATURES)
# Without a preamble, DICOM starts at an element of group 2 or 8, or at a network command set.
_DICOM_SIGNATURE = (
    rb"(.{128})?DICM|[\x02\x08]\x00.\x00|\x00\x08\x00"
    rb"|\x00\x00(\x00\x00|\x02\x00|\x00\x01)[\x02-\x40]\x00\x00\x00"
)
_DICOMDIR_SIGNATURE = rb".{128}DICM.{0,64}1\.2\.840\.10008\.1\.3\.10"
_AVIF_SIGNATURE = rb"....ftyp(avi[fs]|mif1.{4,16}avif)"
HEIF_SIGNATURE = rb"(?!" + _AVIF_SIGNATURE + rb")....ftyp(hei|hev|mif1|msf1)"
JPEG_SIGNATURE = rb"\xff\xd8\xff"  # also JPEG-LS
JPEG_2000_SIGNATURE = rb"\xff\x4f\xff\x51|\x00\x00\x00\x0cjP  "
JPEG_XL_SIGNATURE = rb"\xff\x0a|\x00\x00\x00\x0cJXL "
PNG_SIGNATURE = rb"\x89PNG"
TIFF_SIGNATURE = rb"II[*+]\x00|MM\x00[*+]"
_RASTER_SIGNATURES = (
    *(PNG_SIGNATURE, JPEG_SIGNATURE, TIFF_SIGNATURE, HEIF_SIGNATURE),
    *(JPEG_2000_SIGNATURE, JPEG_XL_SIGNATURE),
    *(rb"BM.{12}.\x00\x00\x00", rb"RIFF....WEBP", rb"GIF8[79]a"),
)
_PDF_SIGNATURE = rb"[\t-~\xef\xbb\xbf]*?%PDF-"  # mail gateways and web servers prepend text
_ZIP_SIGNATURE = rb"PK(\x03\x04|\x05\x06|\x07\x08)"
_UNSUPPORTED_IMAGE_SIGNATURES = {
    "AVIF": _AVIF_SIGNATURE,
    "Photoshop": rb"8BPS",
    "Netpbm": rb"P[1-7]\s+[#\d]",
}
_UNSUPPORTED_ARCHIVE_SIGNATURES = {
    "RAR": rb"Rar!",
    "7z": rb"7z\xbc\xaf",
    "gzip": rb"\x1f\x8b",
    "bzip2": rb"BZh\d",
    "xz": rb"\xfd7zXZ",
    "tar": rb".{257}ustar",
}

# Programs, plain text, and the metadata that macOS writes beside each file.
_UNRELATED_SIGNATURE = (
    rb"MZ|\x7fELF|[\xce\xcf]\xfa\xed\xfe|\xca\xfe\xba\xbe|\x00\x05\x16\x07|\x00\x00\x00\x01Bud1"
    rb"|\xff\xfe|\xfe\xff|[^\x00-\x08\x0e-\x19]+\Z"
)
_UNRELATED_SUFFIXES = (
    *(".exe", ".dll", ".msi", ".jar", ".apk", ".pak", ".qm", ".mo", ".chm", ".hlp", ".lnk"),
    *(".ico", ".icns", ".cur", ".ttf", ".otf", ".woff", ".woff2", ".db", ".xls", ".xlsx", ".ods"),
    *(".txt", ".inf", ".ini", ".log", ".csv", ".json", ".jsonl"),
)
_TEXT_CONTAINER_SUFFIXES = (".eml", ".mht", ".mhtml", ".rtf", ".svg", ".pgm", ".ps")


def is_audio(path: Path) -> bool:
    return _has_signature(path, *_AUDIO_SIGNATURES.values())


def is_dicom(path: Path) -> bool:
    return match_signature(_read_prefix(path), _DICOM_SIGNATURE)


def is_dicomdir(path: Path) -> bool:
    return match_signature(_read_prefix(path), _DICOMDIR_SIGNATURE)


def is_raster_image(path: Path) -> bool:
    return _has_signature(path, *_RASTER_SIGNATURES)


def is_pdf(path: Path) -> bool:
    return _has_signature(path, _PDF_SIGNATURE)


def is_zip(path: Path) -> bool:
    return _has_signature(path, _ZIP_SIGNATURE)


def is_image(path: Path) -> bool:
    return is_dicom(path) or is_raster_image(path) or is_pdf(path)


def find_unsupported_image_format(path: Path) -> str | None:
    return _find_format(path, _UNSUPPORTED_IMAGE_SIGNATURES)


def find_unsupported_archive_format(path: Path) -> str | None:
    if path.suffix.lower() == ".iso":  # its signature is 32 KiB into the file
        return "ISO"
    return _find_format(path, _UNSUPPORTED_ARCHIVE_SIGNATURES)


def is_unrelated(path: Path) -> bool:
    """True only if the file cannot hold a film or a recording, whole or damaged."""
    if is_image(path) or is_audio(path):
        return False
    suffix = path.suffix.lower()
    if path.name.startswith("._") or suffix in _UNRELATED_SUFFIXES:
        return True
    if suffix in (*IMAGE_SUFFIXES, *AUDIO_SUFFIXES, *ARCHIVE_SUFFIXES, *_TEXT_CONTAINER_SUFFIXES):
        return False
    return _has_signature(path, _UNRELATED_SIGNATURE)


def match_signature(content: bytes, *signatures: bytes) -> bool:
    return re.match(b"|".join(signatures), content, re.DOTALL) is not None


def _find_format(path: Path, signatures: dict[str, bytes]) -> str | None:
    prefix = _read_prefix(path)
    return next((name for name in signatures if match_signature(prefix, signatures[name])), None)


def _has_signature(path: Path, *signatures: bytes) -> bool:
    """DICOM takes precedence, because its preamble may hold another format's signature."""
    prefix = _read_prefix(path)
    return match_signature(prefix, *signatures) and not match_signature(prefix, _DICOM_SIGNATURE)


def _read_prefix(path: Path) -> bytes:
    try:
        if not path.is_file():  # opening a pipe would block
            return b""
        with path.open("rb") as file:
            return file.read(_PREFIX_SIZE)
    except OSError:
        return b""  # `limits.validate_file` names the cause
