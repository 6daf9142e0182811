"""Writes `assets/`: the icon, librosa's Mel filters and the self-test's synthetic files."""

import io
import struct
import zipfile
from pathlib import Path

import av
import imagecodecs
import numpy as np
from PIL import Image, ImageDraw
from pydicom import Dataset, uid
from pydicom.encaps import encapsulate

ASSET_DIRECTORY = Path(__file__).parent.parent / "assets"
SAMPLE_DIRECTORY = ASSET_DIRECTORY / "self-test"
AUDIO_CODECS = {
    "wav": "pcm_s16le",
    "flac": "flac",
    "mp3": "libmp3lame",
    "m4a": "aac",
    "aac": "aac",
    "opus": "libopus",
    "webm": "libopus",
    "ogg": "vorbis",
    "wma": "wmav2",
    "aiff": "pcm_s16be",
    "caf": "alac",
}


def create_ramp(size: int = 32, bit_depth: int = 8) -> np.ndarray:
    """Return a square image that goes from black on the left to white on the right."""
    row = np.linspace(0, 2**bit_depth - 1, size).round()
    return np.tile(row.astype(np.uint8 if bit_depth == 8 else np.uint16), (size, 1))


def write_icon() -> None:
    image = Image.new("RGBA", (1024, 1024))
    draw = ImageDraw.Draw(image)
    draw.rounded_rectangle((32, 32, 992, 992), 200, "#14508f")
    draw.pieslice((160, 250, 760, 1370), 180, 270, "white")
    draw.pieslice((264, 250, 864, 1370), 270, 360, "white")
    draw.line([(512, 150), (512, 440)], "white", 44)
    draw.line([(440, 520), (512, 430), (584, 520)], "white", 40, "curve")
    draw.rounded_rectangle((620, 560, 790, 730), 16, outline="#f0961e", width=30)
    icon = image.resize((256, 256), Image.Resampling.LANCZOS)
    icon.save(ASSET_DIRECTORY / "icon.png")
    icon.save(ASSET_DIRECTORY / "icon.ico")


def write_mel_filters() -> None:
    import librosa

    filters = librosa.filters.mel(sr=16_000, n_fft=400, n_mels=80)
    np.save(ASSET_DIRECTORY / "mel-filters.npy", filters)


def write_dicom(name: str, syntax: str, bit_depth: int = 8, frame: bytes | None = None) -> None:
    dataset = Dataset()
    dataset.SOPClassUID, dataset.SOPInstanceUID = uid.SecondaryCaptureImageStorage, "1.2.3"
    ramp = create_ramp(bit_depth=bit_depth)
    dataset.set_pixel_data(ramp, "MONOCHROME2", bit_depth, generate_instance_uid=False)
    if syntax == uid.RLELossless:
        dataset.compress(syntax, generate_instance_uid=False)
    if frame:
        dataset.add_new("PixelData", "OB", encapsulate([bytes(frame)]))
        dataset["PixelData"].is_undefined_length = True
    dataset.file_meta.TransferSyntaxUID = syntax
    path = SAMPLE_DIRECTORY / f"ramp-{name}.dcm"
    dataset.preamble = bytes(128)
    dataset.save_as(path, implicit_vr=False, little_endian=True, force_encoding=True)


def encode_heic(pixels: np.ndarray) -> bytes:
    """Store `pixels` sideways with a rotation property, as a phone does. pi-heif cannot encode."""
    height, width = pixels.T.shape
    with av.open(video := io.BytesIO(), "w", "mp4") as container:
        options = {"x265-params": "log-level=none:info=0:qp=4:range=full"}
        stream = container.add_stream("libx265", 1, options, width=width, height=height)
        frame = av.VideoFrame.from_ndarray(np.rot90(pixels).copy(), "gray")
        frame = frame.reformat(format="yuv420p", src_color_range="JPEG", dst_color_range="JPEG")
        container.mux([*stream.encode(frame), *stream.encode(None)])
    with av.open(io.BytesIO(video.getvalue())) as container:
        configuration = container.streams.video[0].codec_context.extradata
        coded_image = bytes(next(container.demux()))

    def pack_box(box_type: bytes, *parts: bytes) -> bytes:
        return struct.pack(">I4s", 8 + sum(map(len, parts)), box_type) + b"".join(parts)

    version = bytes(4)
    file_type = pack_box(b"ftyp", b"heic", version, b"mif1heic")
    properties = (
        pack_box(b"hvcC", configuration),
        pack_box(b"ispe", version, struct.pack(">II", width, height)),
        pack_box(b"irot", b"\x03"),  # counterclockwise quarter turns
    )
    # The image's offset depends on the size of this box, so a placeholder is replaced below.
    location = struct.pack(">HHHHH4sI", 0x4400, 1, 1, 0, 1, b"OFFS", len(coded_image))
    metadata = pack_box(
        b"meta",
        version,
        pack_box(b"hdlr", version, bytes(4), b"pict", bytes(13)),
        pack_box(b"pitm", version, b"\0\1"),
        pack_box(b"iloc", version, location),
        pack_box(b"iinf", version, b"\0\1", pack_box(b"infe", b"\2\0\0\0", b"\0\1\0\0hvc1\0")),
        pack_box(
            b"iprp",
            pack_box(b"ipco", *properties),
            pack_box(b"ipma", version, struct.pack(">IHB", 1, 1, 3), b"\x81\x02\x83"),
        ),
    )
    metadata = metadata.replace(b"OFFS", struct.pack(">I", len(file_type + metadata) + 8))
    return file_type + metadata + pack_box(b"mdat", coded_image)


def write_images() -> None:
    ramp, deep_ramp = create_ramp(), create_ramp(bit_depth=12)
    for suffix in ("png", "jpg", "tif", "bmp", "webp", "gif"):
        Image.fromarray(ramp).save(SAMPLE_DIRECTORY / f"ramp.{suffix}")
    deep_color_png = imagecodecs.png_encode(np.dstack([deep_ramp] * 3))
    (SAMPLE_DIRECTORY / "ramp-16-bit-color.png").write_bytes(deep_color_png)
    (SAMPLE_DIRECTORY / "ramp.heic").write_bytes(encode_heic(create_ramp(64)))
    Image.fromarray(create_ramp(128)).save(
        SAMPLE_DIRECTORY / "ramp.pdf", creationDate=None, modDate=None
    )

    write_dicom("plain", uid.ExplicitVRLittleEndian)
    write_dicom("rle", uid.RLELossless)
    write_dicom("jpeg", uid.JPEGBaseline8Bit, 8, imagecodecs.jpeg_encode(ramp, 95))
    for name, syntax, frame in (
        ("jpeg-12-bit", uid.JPEGExtended12Bit, imagecodecs.jpeg_encode(deep_ramp, 95)),
        ("jpeg-lossless", uid.JPEGLosslessSV1, imagecodecs.jpeg_encode(deep_ramp, lossless=True)),
        ("jpeg-ls", uid.JPEGLSLossless, imagecodecs.jpegls_encode(deep_ramp)),
        (
            "jpeg-2000",
            uid.JPEG2000Lossless,
            imagecodecs.jpeg2k_encode(deep_ramp, codecformat="J2K"),
        ),
        ("htj2k", uid.HTJ2KLossless, imagecodecs.htj2k_encode(deep_ramp, reversible=True)),
        ("jpeg-xl", "1.2.840.10008.1.2.4.110", imagecodecs.jpegxl_encode(deep_ramp, lossless=True)),
    ):
        write_dicom(name, syntax, 12, frame)
    with zipfile.ZipFile(SAMPLE_DIRECTORY / "ramp.zip", "w") as archive:
        content = (SAMPLE_DIRECTORY / "ramp-plain.dcm").read_bytes()
        archive.writestr(zipfile.ZipInfo("DICOM/IM0001"), content, zipfile.ZIP_DEFLATED)


def write_tone(suffix: str, codec: str) -> None:
    rate = 48_000 if codec == "libopus" else 8000
    samples = (np.sin(2 * np.pi * 440 * np.arange(rate // 2) / rate) / 3).astype(np.float32)
    with av.open(SAMPLE_DIRECTORY / f"tone.{suffix}", "w") as container:
        layout = "stereo" if codec == "vorbis" else "mono"
        stream = container.add_stream(codec, rate, {"strict": "experimental"}, layout=layout)
        stream.cctx.bit_rate = 24_000
        frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
        frame.sample_rate, frame.pts = rate, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])


def write_recordings() -> None:
    for suffix, codec in AUDIO_CODECS.items():
        write_tone(suffix, codec)
    # PyAV has no AMR encoder. Each frame is a mode byte and 31 bytes of speech parameters.
    (SAMPLE_DIRECTORY / "blank.amr").write_bytes(b"#!AMR\n" + (b"\x3c" + bytes(31)) * 25)


if __name__ == "__main__":
    SAMPLE_DIRECTORY.mkdir(exist_ok=True)
    write_icon()
    write_mel_filters()
    write_images()
    write_recordings()
