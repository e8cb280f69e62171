"""Where a public corpus comes from, and the zip that it is kept in."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatch
from io import BytesIO
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from platformdirs import user_cache_path

from turntag.errors import SetupError


@dataclass(frozen=True)
class Archive:
    name: str
    credit: str
    licence: str
    urls: tuple[str, ...] = ()
    """One zip, or the plain files that make one. None if the corpus is not public."""

    @property
    def path(self) -> Path:
        folder = os.environ.get("TURNTAG_DATA") or user_cache_path("turntag") / "data"
        return Path(folder) / f"{self.name}.zip"

    def files(self, *patterns: str) -> Iterator[tuple[Path, bytes]]:
        """The files whose path ends in one of the patterns, however deep the zip nests them."""
        if not self.path.is_file():
            remedy = f"Run `turntag fetch {self.name}`" if self.urls else "Put your copy there"
            raise SetupError(f"{self.path} is missing. {remedy}, or set TURNTAG_DATA.")
        found = False
        try:
            for member in _members(self.path, patterns):
                found = True
                yield member
        except BadZipFile as error:
            raise SetupError(f"{self.path} is damaged: {error}.") from error
        if not found:
            raise SetupError(f"{self.path} holds no {' or '.join(patterns)}.")

    def text(self, pattern: str, encoding: str = "utf-8") -> str:
        """The one file that matches."""
        return next(self.files(pattern))[1].decode(encoding)


def _members(file: Path | BytesIO, patterns: tuple[str, ...]) -> Iterator[tuple[Path, bytes]]:
    with ZipFile(file) as archive:
        for name in sorted(archive.namelist()):
            if name.startswith("__MACOSX"):
                continue
            if name.endswith(".zip"):
                yield from _members(BytesIO(archive.read(name)), patterns)
            elif any(fnmatch(f"/{name}", f"*/{pattern}") for pattern in patterns):
                yield Path(name), archive.read(name)
