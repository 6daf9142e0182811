"""Freezes the program into `dist/COVIDNet`, and packs it for the system that this runs on."""

import argparse
import platform
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

from notices import compose_notices

ROOT = Path(__file__).resolve().parent.parent
PACKAGING_DIRECTORY = ROOT / "packaging"
DIST_DIRECTORY = ROOT / "dist"
FROZEN_DIRECTORY = DIST_DIRECTORY / "COVIDNet"
VERSION = runpy.run_path(str(ROOT / "covidnet_gui" / "__init__.py"))["__version__"]
CONTROL_TEMPLATE = """Package: covidnet
Version: {version}
Architecture: {architecture}
Maintainer: The COVIDNet contributors
Section: science
Priority: optional
Installed-Size: {size}
Depends: libc6 (>= {libc}), {depends}
Recommends: fonts-noto-core, fonts-noto-cjk
Description: chest X-ray and cough aid for clinics with no radiologist
 An aid, not a diagnosis or a certified medical device. Its models are for
 research and non-commercial use only.
"""


def run_command(*command: object) -> None:
    subprocess.run([str(part) for part in command], cwd=ROOT, check=True)


def freeze_program() -> None:
    run_command(
        sys.executable, "-m", "PyInstaller", "--noconfirm", "--log-level=WARN", "build.spec"
    )
    (FROZEN_DIRECTORY / "NOTICES.txt").write_text(compose_notices(), encoding="utf-8")


def strip_python_libraries() -> None:
    """A Python built from source carries tens of megabytes of debug information.

    `strip` can corrupt a library that patchelf rewrote, so the wheels' libraries are left alone,
    and so are Python's if they have no debug information.
    """
    library_directory = FROZEN_DIRECTORY / "_internal"
    for pattern in ("libpython*.so*", "python*/lib-dynload/*.so"):
        for path in library_directory.glob(pattern):
            if b".debug_info" in path.read_bytes():
                run_command("strip", "--strip-debug", path)


def build_linux_packages() -> None:
    strip_python_libraries()
    package_root = ROOT / "build" / "deb"
    shutil.rmtree(package_root, ignore_errors=True)
    shutil.copytree(FROZEN_DIRECTORY, package_root / "opt/covidnet", symlinks=True)
    for source, target in {
        PACKAGING_DIRECTORY / "covidnet.desktop": "usr/share/applications/covidnet.desktop",
        ROOT / "assets/icon.png": "usr/share/icons/hicolor/256x256/apps/covidnet.png",
        FROZEN_DIRECTORY / "NOTICES.txt": "usr/share/doc/covidnet/copyright",
    }.items():
        (package_root / target).parent.mkdir(parents=True)
        shutil.copyfile(source, package_root / target)
    for directory in ("usr/bin", "DEBIAN"):
        (package_root / directory).mkdir()
    (package_root / "usr/bin/covidnet").symlink_to("/opt/covidnet/covidnet")
    architecture = subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip()
    packages = (PACKAGING_DIRECTORY / "debian-packages.txt").read_text().splitlines()
    control = CONTROL_TEMPLATE.format(
        version=VERSION,
        architecture=architecture,
        size=sum(path.lstat().st_size for path in package_root.rglob("*")) // 1024,
        libc=platform.libc_ver()[1],
        depends=", ".join(line for line in packages if not line.startswith("#")),
    )
    (package_root / "DEBIAN/control").write_text(control)
    run_command("chmod", "-R", "a+rX,go-w", package_root)
    deb_path = DIST_DIRECTORY / f"covidnet_{VERSION}_{architecture}.deb"
    run_command("dpkg-deb", "--root-owner-group", "-Zxz", "-z3", "--build", package_root, deb_path)
    archive_path = DIST_DIRECTORY / f"COVIDNet-{VERSION}-linux-{platform.machine()}.tar.gz"
    tar_command = "tar", "--owner=0", "--group=0", "-C", DIST_DIRECTORY
    run_command(*tar_command, "-czf", archive_path, FROZEN_DIRECTORY.name)


def build_windows_installer() -> None:
    makensis = shutil.which("makensis") or r"C:\Program Files (x86)\NSIS\makensis.exe"
    run_command(makensis, "-V2", f"-DVERSION={VERSION}", PACKAGING_DIRECTORY / "installer.nsi")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder-only", action="store_true", help="build no installer")
    options = parser.parse_args()
    freeze_program()
    if options.folder_only:
        return
    if sys.platform == "win32":
        build_windows_installer()
    else:
        build_linux_packages()


if __name__ == "__main__":
    main()
