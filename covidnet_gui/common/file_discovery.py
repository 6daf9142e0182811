"""Expands the paths that the user chose into input files, and pairs films with recordings."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from covidnet_gui.common import file_types, limits
from covidnet_gui.common.dicomdir import find_referenced_files, list_disc_files
from covidnet_gui.common.errors import UnreadableError
from covidnet_gui.common.virtual_paths import VirtualPath

type FilePair = tuple[Path | None, Path | None]  # film, cough


def list_files(paths: Iterable[Path]) -> list[Path]:
    """Return each file once, in order of name, subdirectories included."""
    files = _collect_within_limit(_walk_paths(paths))
    return list({path.absolute(): path for path in files}.values())


def list_inputs(paths: Iterable[Path], *, skip_unrelated: bool = False) -> list[Path]:
    """Like `list_files`, but also expand each DICOMDIR, ZIP, and PDF with several films.

    A ZIP or PDF that cannot be expanded is listed as itself, so that its reader names the cause.
    `skip_unrelated` drops the programs and text files that are found in a directory.
    """
    files: dict[Path, Path] = {}
    for path in paths:
        if file_types.is_dicomdir(path):
            matches = list_disc_files(path, list_files([path.parent])) or [path]
        elif path.is_dir():
            matches = _filter_files(list_files([path]), skip_unrelated)
        else:
            matches = [path]
        files.update((match.absolute(), match) for match in matches)
    return _collect_within_limit(member for file in files.values() for member in _expand_file(file))


def is_collection(path: Path) -> bool:
    """True if `list_inputs` may expand `path` into several inputs."""
    checks = Path.is_dir, file_types.is_dicomdir, file_types.is_zip, file_types.is_pdf
    return any(check(path) for check in checks)


def create_single_pair(path: Path) -> FilePair:
    return (None, path) if file_types.is_audio(path) else (path, None)


def pair_by_stem(paths: Iterable[Path]) -> list[FilePair]:
    """Pair a film and a cough only if they, and no other file, share a directory and a stem."""
    groups: dict[Path, list[FilePair]] = defaultdict(list)
    for path in paths:
        groups[path.parent / path.stem].append(create_single_pair(path))
    pairs: list[FilePair] = []
    for group in groups.values():
        match group:
            case [(Path() as film, None), (None, Path() as cough)] | [
                (None, Path() as cough),
                (Path() as film, None),
            ]:
                pairs.append((film, cough))
            case _:
                pairs += group
    return pairs


def _filter_files(files: list[Path], skip_unrelated: bool) -> list[Path]:
    """Replace each DICOMDIR with those of its references that are missing."""
    matches: list[Path] = []
    for file in files:
        if file_types.is_dicomdir(file):
            matches += (path for path in find_referenced_files(file, files) if not path.exists())
        elif not (skip_unrelated and file_types.is_unrelated(file)):
            matches.append(file)
    return matches


def _expand_file(path: Path) -> list[Path]:
    """A ZIP inside a ZIP is not expanded, which bounds the recursion."""
    with suppress(UnreadableError):
        if file_types.is_zip(path) and not isinstance(path, VirtualPath):
            from covidnet_gui.common.zip_archive import list_zip_members

            members = _filter_files(list_zip_members(path), skip_unrelated=True)
            return [file for member in members for file in _expand_file(member)] or [path]
        if file_types.is_pdf(path):
            from covidnet_gui.common.pdf_document import list_pdf_films

            if len(films := list_pdf_films(path)) > 1:
                return films
    return [path]


def _collect_within_limit(paths: Iterable[Path]) -> list[Path]:
    files = list(islice(paths, limits.MAX_FILE_COUNT + 1))
    limits.validate_file_count(len(files))
    return files


def _walk_paths(paths: Iterable[Path]) -> Iterator[Path]:
    visited: set[Path] = set()
    for path in paths:
        if not path.is_dir():
            yield path
            continue
        errors: list[OSError] = []
        for directory, subdirectories, names in path.walk(
            on_error=errors.append, follow_symlinks=True
        ):
            if directory.resolve() in visited:  # a symbolic link may form a cycle
                subdirectories.clear()
                continue
            visited.add(directory.resolve())
            subdirectories.sort()
            yield from (directory / name for name in sorted(names))
        # An unreadable directory is listed, so that it is reported as a failure.
        yield from (Path(error.filename) for error in errors)
