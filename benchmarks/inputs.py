"""Derives the benchmark's inputs from one film and one cough.

python -m benchmarks.inputs KIND COUNT FILM COUGH OUTPUT_DIRECTORY
"""

import shutil
import sqlite3
import sys
import wave
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

import cv2
import imagecodecs
import numpy as np
from pydicom import Dataset, uid
from pydicom.encaps import encapsulate

from covidnet_gui.common.resources import ASSET_DIRECTORY
from covidnet_gui.cough.loader import load_recording
from covidnet_gui.cough.recording import SAMPLE_RATE_HZ
from covidnet_gui.domain.arrays import Array
from covidnet_gui.storage.store import STORE_NAME
from covidnet_gui.xray.loader import load_radiograph

SMALL_FILM_SIZE = (512, 512)
LARGE_FILM_SIZE = (3000, 3000)
PHOTO_SIZE = (8160, 6144)
STORED_FILM_SIZE = (256, 256)
BITS_STORED = 12
LONG_RECORDING_SECONDS = 540
VISITS_PER_DAY = 50
ENCODERS = {
    uid.JPEG2000Lossless: lambda pixels: imagecodecs.jpeg2k_encode(
        pixels, codecformat="j2k", reversible=True, bitspersample=BITS_STORED
    ),
    uid.JPEGExtended12Bit: lambda pixels: imagecodecs.jpeg_encode(
        pixels, 95, bitspersample=BITS_STORED
    ),
    uid.JPEGLosslessSV1: lambda pixels: imagecodecs.jpeg_encode(
        pixels, lossless=True, predictor=1, bitspersample=BITS_STORED
    ),
    uid.JPEGLSLossless: imagecodecs.jpegls_encode,
}


def write_films(pixels: Array, count: int, output_directory: Path) -> None:
    """Write copies of one film, with alternating labels so that `calibrate` can be timed."""
    content = cv2.imencode(".png", cv2.resize(pixels, SMALL_FILM_SIZE))[1].tobytes()
    for index in range(count):
        path = output_directory / ("normal", "pneumonia")[index % 2] / f"{index}.png"
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content)


def write_large_files(pixels: Array, cough_path: Path, output_directory: Path) -> None:
    resized_image = cv2.resize(pixels, LARGE_FILM_SIZE, interpolation=cv2.INTER_CUBIC)
    # Noise in the low bits, as a detector gives. Without it the film compresses too well.
    noise = np.random.default_rng(0).integers(16, size=LARGE_FILM_SIZE, dtype=np.uint16)
    unsigned_pixels = resized_image.astype(np.uint16) * 16 + noise
    signed_pixels = unsigned_pixels.astype(np.int16) - 2 ** (BITS_STORED - 1)
    for name, stored_pixels, syntax in (
        ("uncompressed", unsigned_pixels, uid.ExplicitVRLittleEndian),
        ("jpeg-2000", unsigned_pixels, uid.JPEG2000Lossless),
        ("jpeg-2000-signed", signed_pixels, uid.JPEG2000Lossless),
        ("jpeg", unsigned_pixels, uid.JPEGExtended12Bit),
        ("jpeg-lossless", unsigned_pixels, uid.JPEGLosslessSV1),
        ("jpeg-ls", unsigned_pixels, uid.JPEGLSLossless),
    ):
        write_dicom(stored_pixels, syntax, output_directory / f"{name}.dcm")
    photo = cv2.cvtColor(cv2.resize(pixels, PHOTO_SIZE), cv2.COLOR_GRAY2BGR)
    cv2.imwrite(str(output_directory / "photo.jpg"), photo)
    samples = np.resize(load_recording(cough_path).samples, LONG_RECORDING_SECONDS * SAMPLE_RATE_HZ)
    with wave.open(str(output_directory / "long.wav"), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE_HZ, 0, "NONE", ""))
        file.writeframes((samples * 20_000).astype("<i2").tobytes())


def write_dicom(pixels: Array, syntax: uid.UID, path: Path) -> None:
    dataset = Dataset()
    dataset.SOPClassUID = uid.DigitalXRayImageStorageForPresentation
    dataset.set_pixel_data(pixels, "MONOCHROME2", BITS_STORED)
    if syntax.is_compressed:
        dataset.add_new("PixelData", "OB", encapsulate([bytes(ENCODERS[syntax](pixels))]))
    dataset.file_meta.TransferSyntaxUID = syntax
    dataset.save_as(path, enforce_file_format=True)


def write_format_1_store(pixels: Array, count: int, output_directory: Path) -> None:
    """Replace the cases of a store that 1.1.0 wrote with `count` copies of one of them."""
    path = output_directory / STORE_NAME
    shutil.copyfile(ASSET_DIRECTORY / "self-test" / "format-1.sqlite", path)
    film = cv2.imencode(".png", cv2.resize(pixels, STORED_FILM_SIZE))[1].tobytes()
    end_time = datetime.now().astimezone()
    times = [end_time - timedelta(days=index / VISITS_PER_DAY) for index in range(count)]
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.row_factory = sqlite3.Row
        query = "SELECT models, xray, urgency FROM cases WHERE opinion = 'agree'"
        template = connection.execute(query).fetchone()
        connection.execute("DELETE FROM media")
        connection.execute("DELETE FROM cases")
        connection.executemany(
            "INSERT INTO cases VALUES (:id, :created, :day, :moment, :id, 'Test ' || :id, '', '', "
            ":models, :xray, NULL, :urgency, '')",
            (
                dict(template, id=str(index), created=time.isoformat())
                | {"day": time.date().isoformat(), "moment": time.timestamp()}
                for index, time in enumerate(times)
            ),
        )
        connection.execute("INSERT INTO media SELECT id, 'xray', ?, NULL FROM cases", [film])


def write_input(kind: str, count: int, film_path: Path, cough_path: Path, directory: Path) -> None:
    pixels = load_radiograph(film_path).pixels
    directory.mkdir()
    match kind:
        case "films":
            write_films(pixels, count, directory)
        case "large":
            write_large_files(pixels, cough_path, directory)
        case "format-1-store":
            write_format_1_store(pixels, count, directory)
        case _:
            raise ValueError(f"`kind` must be films, large or format-1-store; got {kind}.")


if __name__ == "__main__":
    write_input(sys.argv[1], int(sys.argv[2]), *map(Path, sys.argv[3:]))
