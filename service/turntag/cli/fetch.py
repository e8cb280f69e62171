"""`turntag fetch`."""

from typing import Annotated

import typer

from turntag.errors import InvalidInputError


def fetch(
    corpus: Annotated[str, typer.Argument(metavar="CORPUS", help="Such as swda, mrda or chat.")],
    mirror: Annotated[
        str | None, typer.Option(metavar="URL", help="A folder of NAME.zip files to use instead.")
    ] = None,
) -> None:
    """Download a corpus into TURNTAG_DATA, and show its licence."""
    from rich.console import Console
    from rich.progress import DownloadColumn, Progress

    from turntag_training.data.corpora import CORPORA
    from turntag_training.data.fetch import fetch as download

    # A corpus may be made of archives of other names, and errors name the one that is missing.
    archives = {a.name: [a] for entry in CORPORA.values() for a in entry.archives}
    archives |= {name: list(entry.archives) for name, entry in CORPORA.items()}
    if corpus not in archives:
        raise InvalidInputError(f"{corpus!r} is not a corpus ({', '.join(CORPORA)}).")
    for archive in archives[corpus]:
        print(f"{archive.credit}\nLicence: {archive.licence}")
        if not archive.path.exists():
            columns = (*Progress.get_default_columns(), DownloadColumn())
            with Progress(*columns, console=Console(stderr=True)) as progress:
                download(archive, progress, mirror)
        print(f"It is at {archive.path}")
