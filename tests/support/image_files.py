"""A synthetic film, and the PDF and ZIP files that may contain one."""

import io
import zipfile
import zlib

import numpy as np
import pytest
from PIL import Image

from covidnet_gui.common.errors import UnreadableError
from covidnet_gui.xray.loader import load_radiograph


def create_film(height=144, width=176, seed=0):
    """Return a smooth 8-bit image that spans the full range and has no symmetry."""
    coarse = np.random.default_rng(seed).random((5, 6), np.float32)
    values = np.asarray(Image.fromarray(coarse).resize((width, height), Image.Resampling.BICUBIC))
    return np.rint((values - values.min()) / np.ptp(values) * 255).astype(np.uint8)


FILM = create_film()
OTHER_FILM = create_film(seed=1)
FILM_12_BIT = FILM.astype(np.uint16) * 16 + 8


def assert_same_image(actual, expected=FILM, tolerance=1):
    assert actual.shape == expected.shape
    assert np.abs(actual.astype(float) - expected).max() <= tolerance


def get_error_notice(path):
    with pytest.raises(UnreadableError) as raised:
        load_radiograph(path)
    return raised.value.notice


def encode_image(pixels, image_format="PNG", **options):
    image = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
    image.save(stream := io.BytesIO(), image_format, **options)
    return stream.getvalue()


def write_file(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def write_zip(path, members, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def write_pdf(path, pages, *, page_entries="", info="", content=b""):
    """Write A4 pages. Each is a list of `(pixels, matrix)`; a second matrix nests it in a form."""
    objects = [b"<</Type/Catalog/Pages 2 0 R>>", b"", f"<<{info}>>".encode()]

    def add_stream(entries, data):
        data = zlib.compress(data, 1)
        header = f"<<{entries}/Filter/FlateDecode/Length {len(data)}>>\nstream\n"
        objects.append(header.encode() + data + b"\nendstream")
        return len(objects)

    page_references = []
    for images in pages:
        resources, operators = "", ""
        for pixels, *matrices, outer_matrix in images:
            height, width = pixels.shape
            number = add_stream(
                f"/Subtype/Image/Width {width}/Height {height}"
                "/ColorSpace/DeviceGray/BitsPerComponent 8",
                pixels.tobytes(),
            )
            for matrix in matrices:
                number = add_stream(
                    f"/Subtype/Form/BBox[0 0 595 842]/Resources<</XObject<</I {number} 0 R>>>>",
                    f"{matrix} cm /I Do".encode(),
                )
            resources += f"/I{number} {number} 0 R"
            operators += f"q {outer_matrix} cm /I{number} Do Q\n"
        contents = add_stream("", operators.encode() + content)
        objects.append(
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]{page_entries}"
            f"/Resources<</XObject<<{resources}>>>>/Contents {contents} 0 R>>".encode()
        )
        page_references.append(f"{len(objects)} 0 R")
    objects[1] = f"<</Type/Pages/Kids[{' '.join(page_references)}]/Count {len(pages)}>>".encode()
    body = b"".join(b"%d 0 obj\n%b\nendobj\n" % item for item in enumerate(objects, start=1))
    return write_file(path, b"%PDF-1.4\n" + body + b"trailer<</Root 1 0 R/Info 3 0 R>>\n%%EOF\n")
