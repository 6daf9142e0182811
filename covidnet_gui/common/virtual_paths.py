"""Paths whose content is in memory or inside another file, so that no temporary file is needed."""

import io
import os
from collections.abc import Callable
from pathlib import Path
from stat import S_IFREG
from typing import Any, BinaryIO, Self, override


class VirtualPath(Path):
    """A read-only file that the operating system does not know. Its string is a display name.

    Libraries must be given `path.open("rb")`. Derived paths, such as `parent`, are plain paths.
    """

    def __init__(
        self, name: str | Path, open_stream: Callable[[], BinaryIO], size: int | None = None
    ) -> None:
        """If `size` is None, `stat` opens the stream to measure it."""
        super().__init__(name)
        self._open_stream = open_stream
        self._size = size

    @override
    def with_segments(self, *segments: str | os.PathLike[str]) -> Any:
        return Path(*segments)

    @override
    def open(self, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
        if mode != "rb":
            raise io.UnsupportedOperation(f"`mode` must be 'rb'; got {mode!r}.")
        return self._open_stream()

    @override
    def stat(self, *, follow_symlinks: bool = True) -> os.stat_result:
        if self._size is None:
            with self._open_stream() as stream:
                self._size = stream.seek(0, os.SEEK_END)
        return os.stat_result((S_IFREG | 0o400, 0, 0, 1, 0, 0, self._size, 0, 0, 0))

    @override
    def exists(self, *, follow_symlinks: bool = True) -> bool:
        return True

    @override
    def is_file(self, *, follow_symlinks: bool = True) -> bool:
        return True

    @override
    def is_dir(self, *, follow_symlinks: bool = True) -> bool:
        return False

    @override
    def absolute(self) -> Self:
        return self

    @override
    def resolve(self, strict: bool = False) -> Self:
        return self


class MemoryPath(VirtualPath):
    def __init__(self, name: str | Path, content: bytes) -> None:
        super().__init__(name, lambda: io.BytesIO(content), len(content))
