"""Downloads a public corpus into the data folder."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit
from zipfile import ZIP_DEFLATED, ZipFile, is_zipfile

import httpx
from rich.progress import Progress

from turntag.errors import SetupError
from turntag_training.data.corpora.archive import Archive

_TIMEOUT_S = 30


def fetch(archive: Archive, progress: Progress, mirror: str | None = None) -> None:
    """A `mirror` is a folder's URL that has `NAME.zip`. A failed download leaves nothing."""
    urls = (f"{mirror.rstrip('/')}/{archive.path.name}",) if mirror else archive.urls
    if not urls:
        raise SetupError(f"{archive.name} is not public. Put a zip of your copy at {archive.path}.")
    archive.path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".fetch-", dir=archive.path.parent) as folder:
        try:
            files = [_download(url, Path(folder), progress) for url in urls]
        except SetupError as error:
            remedy = f"If you can get the corpus elsewhere, put a zip of it at {archive.path}"
            raise SetupError(f"{error} {remedy}") from error
        _as_zip(files, Path(folder)).replace(archive.path)


def _download(url: str, folder: Path, progress: Progress) -> Path:
    """The file keeps its parent folder's name, since two files may have the same of their own."""
    path = folder.joinpath(*PurePosixPath(urlsplit(url).path).parts[1:][-2:])
    path.parent.mkdir(exist_ok=True)
    try:
        with (
            httpx.stream("GET", url, follow_redirects=True, timeout=_TIMEOUT_S) as response,
            path.open("wb") as file,
        ):
            if not response.is_success:
                raise SetupError(f"Cannot download {url}: the answer was {response.status_code}.")
            size = int(response.headers.get("content-length", 0)) or None
            task = progress.add_task(path.name, total=size)
            for chunk in response.iter_bytes():
                file.write(chunk)
                progress.update(task, completed=response.num_bytes_downloaded)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise SetupError(f"Cannot download {url}: {error}.") from error
    if path.suffix == ".zip" and not is_zipfile(path):
        raise SetupError(f"What {url} sent is not a zip file.")
    return path


def _as_zip(files: Sequence[Path], folder: Path) -> Path:
    if len(files) == 1 and files[0].suffix == ".zip":
        return files[0]
    packed = folder / "packed"
    with ZipFile(packed, "w", ZIP_DEFLATED) as archive:
        for file in files:
            archive.write(file, file.relative_to(folder))
    return packed
