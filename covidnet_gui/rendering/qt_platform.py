"""Checks for Qt's system libraries, since Qt aborts the process if one is missing."""

import ctypes
import os
import sys
from pathlib import Path

from covidnet_gui.common.errors import CovidnetError
from covidnet_gui.messages.translation import _

# Each library, with the Debian or Ubuntu package that holds it.
GUI_LIBRARIES = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libxkbcommon.so.0": "libxkbcommon0",
}
X11_LIBRARIES = {
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
}
AUDIO_LIBRARIES = {
    "libpulse.so.0": "libpulse0",
    "libva.so.2": "libva2",
    "libva-drm.so.2": "libva-drm2",
}


def require_libraries(libraries: dict[str, str]) -> None:
    if sys.platform != "linux":
        return
    missing_packages = []
    for library, package in libraries.items():
        try:
            ctypes.CDLL(library)
        except OSError:
            missing_packages.append(package)
    if missing_packages:
        command = f"sudo apt install {' '.join(missing_packages)}"
        template = _("Some system libraries are missing. On Debian or Ubuntu: {command}")
        raise CovidnetError(template.format(command=command))


def check_libraries(platform: str | None) -> None:
    platform = platform or os.environ.get("QT_QPA_PLATFORM")
    if sys.platform == "linux" and not platform:
        if not os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY"}:
            raise CovidnetError(
                _("There is no display. `covidnet --help` lists the commands that need none.")
            )
        platform = "wayland" if "WAYLAND_DISPLAY" in os.environ else "xcb"
    require_libraries(GUI_LIBRARIES | (X11_LIBRARIES if platform == "xcb" else {}))


def build_qt_arguments(platform: str | None) -> list[str]:
    if sys.platform == "win32":  # where the offscreen platform looks for fonts
        os.environ.setdefault("QT_QPA_FONTDIR", str(Path(os.environ["WINDIR"], "Fonts")))
    return ["covidnet", *(["-platform", platform] if platform else [])]


def start_headless_qt(platform: str | None) -> None:
    """Create the QGuiApplication that rendering needs, without opening a window."""
    require_libraries(GUI_LIBRARIES)
    from PySide6.QtGui import QGuiApplication

    if not QGuiApplication.instance():
        QGuiApplication(
            build_qt_arguments(platform or ("offscreen" if sys.platform == "linux" else None))
        )
