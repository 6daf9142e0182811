"""PyInstaller specification: one directory with the window and the command line."""

import re
import sys
from pathlib import Path

from PyInstaller.building.api import COLLECT, EXE, PYZ
from PyInstaller.building.build_main import Analysis
from PyInstaller.utils.hooks import collect_submodules, copy_metadata

sys.path.insert(0, str(Path.cwd()))

from covidnet_gui.messages.translation import SOURCE_LANGUAGE, TRANSLATED_LANGUAGES

BUNDLE_DIRECTORY = "covidnet_gui/bundled"
LANGUAGES = "|".join((SOURCE_LANGUAGE, *TRANSLATED_LANGUAGES))
# Hooks collect every plugin and locale, and each plugin's libraries.
UNUSED_FILE_PATTERN = re.compile(
    r"Qt6?(Qml|Quick|Pdf|VirtualKeyboard|OpenGL|Svg|Egl[Ff]|WlShell|FFmpegStub|MultimediaWidgets)"
    r"|PySide6.*/(lib)?(av(codec|format|util)|sw(resample|scale)|opengl32sw)"
    r"|^lib(av|sw)[a-z]+\.so"
    rf"|/translations/(?!qtbase_({LANGUAGES})[_.])|babel/locale-data/(?!(root|{LANGUAGES})[_.])"
    r"|/plugins/(tls|networkinformation|generic|egldeviceintegrations|iconengines|multimedia|styles"
    r"|xcbglintegrations|wayland-graphics-integration-client)/"
    r"|/plugins/.*(gtk3|eglfs|linuxfb|minimal|vnc|vkkhr|direct2d|virtualkeyboard|wl-shell|adwaita)"
    r"|/imageformats/(?!.*jpeg)"
    r"|opencv_videoio_ffmpeg|pydicom/data/(test|charset)_files|mpl-data/(sample_data|images)"
    r"|mpl-data/fonts/(afm|pdfcorefonts)|^icu(uc|dt)\d*\.dll"
)
# imagecodecs imports each of its extensions by name, on first use.
IMAGECODECS_EXTENSIONS = ("jpeg", "jpegls", "jpeg2k", "jpegxl", "shared", "shared_cython")
# These hooks import Qt, zipfile, tempfile and multiprocessing before every command.
# packaging/frozen_main.py does the part of their work that this program needs.
REMOVED_HOOKS = ("pyi_rth_pyside6", "pyi_rth_inspect", "pyi_rth_mplconfig")
DEFERRED_HOOK = "pyi_rth_multiprocessing"
PYTHON_LIBRARIES = ("python", "sqlite3", "ffi", "ssl", "crypto", "lzma", "bz2", "mpdec", "expat")


def list_package_modules():
    """Commands and pipelines are imported by name, and `self-test` imports all of `ui`."""
    paths = Path("covidnet_gui").rglob("*.py")
    return [".".join(path.with_suffix("").parts) for path in paths if is_runtime_module(path)]


def is_runtime_module(path):
    return "training" not in path.parts and not path.name.startswith("__")


def remove_unused_files(entries):
    return [entry for entry in entries if not UNUSED_FILE_PATTERN.search(Path(entry[0]).as_posix())]


analysis = Analysis(
    ["packaging/frozen_main.py"],
    pathex=["."],
    datas=[
        ("assets", f"{BUNDLE_DIRECTORY}/assets"),
        ("docs/guide*.md", f"{BUNDLE_DIRECTORY}/docs"),
        ("covidnet_gui/messages/locale/*.po", "covidnet_gui/messages/locale"),
        # The .keras files need TensorFlow.
        *((f"models/*.{name}", f"{BUNDLE_DIRECTORY}/models") for name in ("tflite", "json", "md")),
        *copy_metadata("pydicom"),
    ],
    hiddenimports=[
        *list_package_modules(),
        *collect_submodules("pydicom.pixels"),
        *collect_submodules("av"),
        *(f"imagecodecs._{name}" for name in IMAGECODECS_EXTENSIONS),
        "matplotlib.backends.backend_agg",
    ],
    excludes=[
        *("tensorflow", "keras", "keras_hub", "numba", "librosa", "sklearn", "scipy", "pandas"),
        *("huggingface_hub", "safetensors"),
        *("tkinter", "IPython", "pytest", "setuptools", "requests", "rich", "psutil", "yaml"),
        *("PIL._avif", "PIL.ImageQt", "jinja2", "lxml", "mypy", "hypothesis", "readline"),
        *("jpeg_ls", "pylibjpeg", "libjpeg", "openjpeg"),
    ],
    hooksconfig={"matplotlib": {"backends": "Agg"}},
    module_collection_mode={"cv2": "pyc"},  # as source, it would be compiled at every launch
)
if sys.platform == "linux":
    # Desktop libraries must match the desktop, so only Python's own dependencies are bundled.
    analysis.exclude_system_libraries([f"lib{name}*" for name in PYTHON_LIBRARIES])
    # If Python ships its own copy of a library, bundle that copy, not the one that Qt links to.
    python_copies = {path.name: str(path) for path in Path(sys.base_prefix, "lib").glob("*.so.*")}
    analysis.binaries = [
        (name, python_copies.get(name, source) if kind == "BINARY" else source, kind)
        for name, source, kind in analysis.binaries
    ]

script_paths = {name: path for name, path, _kind in analysis.scripts}
module_archive = PYZ(analysis.pure, [(DEFERRED_HOOK, script_paths[DEFERRED_HOOK], "PYMODULE")])
scripts = [entry for entry in analysis.scripts if entry[0] not in (*REMOVED_HOOKS, DEFERRED_HOOK)]
executables = [
    EXE(
        module_archive,
        scripts,
        exclude_binaries=True,
        name=name,
        console=has_console,
        upx=False,
        icon="assets/icon.ico" if sys.platform == "win32" else None,
    )
    for name, has_console in (("covidnet", True), ("covidnet-gui", False))
]
COLLECT(
    *executables,
    remove_unused_files(analysis.binaries),
    remove_unused_files(analysis.datas),
    upx=False,
    name="COVIDNet",
)
