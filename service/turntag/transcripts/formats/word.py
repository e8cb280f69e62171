"""A Word document, as the text that Word would save."""

import io
from dataclasses import replace

from turntag.transcripts.formats.archive import check_unpacked_size, open_zip, walk_xml
from turntag.transcripts.source import Source

BODY = "word/document.xml"

_BREAKS = dict.fromkeys(("p", "br", "cr", "tr"), "\n") | dict.fromkeys(("tab", "tc"), "\t")
# Tab stops, a second copy of a drawing, and text that a tracked change has moved elsewhere.
_UNSEEN = {"pPr", "Fallback", "moveFrom"}


def word_text(source: Source) -> Source:
    with open_zip(source) as archive:
        if BODY not in archive.namelist():
            raise source.error(None, "It is not a Word document.")
        check_unpacked_size(source, [archive.getinfo(BODY)])
        text = _Text()
        with archive.open(BODY) as body:
            walk_xml(body, source, text.enter, text.leave, text.add)
    content = text.written.getvalue().replace(" \t", "\t").encode()
    return replace(source, content=content, encoding="utf-8", input_format=None)


class _Text:
    """A table's row becomes one line, with tabs between its cells."""

    def __init__(self) -> None:
        self.written = io.StringIO()
        self._tag = ""
        self._unseen = self._cells = 0

    def enter(self, tag: str, attributes: dict[str, str]) -> None:
        self._tag = tag
        self._unseen += tag in _UNSEEN
        self._cells += tag == "tc"

    def add(self, text: str) -> None:
        if self._tag == "t" and not self._unseen:
            self.written.write(text)

    def leave(self, tag: str) -> None:
        self._tag = ""
        self._unseen -= tag in _UNSEEN
        self._cells -= tag == "tc"
        if tag in _BREAKS and not self._unseen:
            self.written.write(" " if self._cells else _BREAKS[tag])
