"""A Word document, as the text that Word would save."""

from collections.abc import Iterator
from dataclasses import replace
from typing import IO
from xml.etree.ElementTree import ParseError, iterparse

from turntag.transcripts.formats.archive import check_unpacked_size, open_zip
from turntag.transcripts.source import Source

BODY = "word/document.xml"

_BREAKS = {"p": "\n", "br": "\n", "cr": "\n", "tab": "\t", "noBreakHyphen": "-"}
# Tab stops, a second copy of a drawing, and text that a tracked change has moved elsewhere.
_UNSEEN = {"pPr", "Fallback", "moveFrom"}


def word_text(source: Source) -> Source:
    with open_zip(source) as archive:
        if BODY not in archive.namelist():
            raise source.error(None, "It is not a Word document.")
        check_unpacked_size(source, [archive.getinfo(BODY)])
        with archive.open(BODY) as body:
            try:
                text = "".join(_pieces(body)).replace(" \t", "\t")
            except (ParseError, LookupError) as error:
                raise source.error(None, f"The document is damaged: {error}.") from error
    return replace(source, content=text.encode(), encoding="utf-8", input_format=None)


def _pieces(body: IO[bytes]) -> Iterator[str]:
    """A table's row becomes one line, with tabs between its cells."""
    unseen = cells = 0
    for event, element in iterparse(body, ("start", "end")):
        tag, step = element.tag.rpartition("}")[2], 1 if event == "start" else -1
        if tag in _UNSEEN:
            unseen += step
        elif tag == "tc":
            cells += step
        if event == "start" or unseen:
            continue
        if tag == "t":
            yield element.text or ""
        elif tag in _BREAKS:
            yield " " if cells else _BREAKS[tag]
        elif tag in ("tc", "tr"):
            yield "\t" if tag == "tc" else "\n"
        element.clear()
