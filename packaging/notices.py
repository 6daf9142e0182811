"""Collects the licenses of everything in a frozen build from the installed packages."""

import re
import sys
import tomllib
from importlib.metadata import Distribution, distribution
from pathlib import Path

from packaging.requirements import Requirement

PACKAGING_DIRECTORY = Path(__file__).parent
ROOT = PACKAGING_DIRECTORY.parent
_LICENSE_FILE = re.compile(r"(^|/)(licen[cs]e|copying|notice)[^/]*$|/licenses/", re.IGNORECASE)
_SEPARATOR = f"\n\n{'=' * 78}\n\n"


def compose_notices() -> str:
    paths = (
        PACKAGING_DIRECTORY / "terms.txt",
        ROOT / "LICENSE",
        ROOT / "models" / "TERMS.md",
        *sorted(PACKAGING_DIRECTORY.glob("licenses/*")),
    )
    sections = [path.read_text(encoding="utf-8") for path in paths]
    sections.append(f"Python {sys.version.split()[0]}")
    return _SEPARATOR.join([*sections, *map(_describe_package, _list_runtime_packages())])


def _list_runtime_packages() -> list[Distribution]:
    """Return the transitive dependencies, without extras, sorted by name."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    excluded_names = project["tool"]["uv"]["exclude-dependencies"]
    pending_requirements = list(project["project"]["dependencies"])
    packages: dict[str, Distribution] = {}
    while pending_requirements:
        requirement = Requirement(pending_requirements.pop())
        is_applicable = not requirement.marker or requirement.marker.evaluate({"extra": ""})
        if is_applicable and requirement.name not in excluded_names:
            package = distribution(requirement.name)
            if package.name not in packages:
                packages[package.name] = package
                pending_requirements += package.requires or []
    return [packages[name] for name in sorted(packages)]


def _describe_package(package: Distribution) -> str:
    license_name = package.metadata.get("License-Expression") or package.metadata.get("License", "")
    files = [file for file in package.files or [] if _LICENSE_FILE.search(file.as_posix())]
    texts = [Path(str(file.locate())).read_text("utf-8", "replace") for file in files]
    return "\n\n".join([f"{package.name} {package.version}\n{license_name}", *texts])
