"""Cuts a text into sentences, in any script and with no language named."""

import re
from collections.abc import Iterator

import sentencex

Span = tuple[int, int]
"""A start and an end, in code points."""

# The splitter's time grows with the square of the length in some scripts, and it cannot pause. So
# it sees a long text through a window, and is not believed near that window's edges.
_WINDOW = 700
_LOOK_AHEAD = 250
_LOOK_BEHIND = 40

_MAYBE_AN_ENDING = re.compile(r"[^\w\s,']+|[\r\n]+")

# The splitter was made for English prose, so it is shown a copy with these things changed. Each
# pattern starts with the punctuation and looks back from there, which is several times as fast.

# It panics on a space that takes several bytes, and refuses a lone surrogate.
_ODD_SPACES = re.compile(r"[^\S\x00-\x7f]|[\ud800-\udfff]")
_MISSED_ENDINGS = re.compile(
    r"""[?!.|;\u037e] (?:
        (?<=[?!]) [?!]+                                # It reads on after "what??",
      | (?<=\b(?i:ok|no)\.) (?=\s+[^\s\d])             # and takes "ok." for Oklahoma.
      | (?<=[\u0900-\u097f]\|) | (?<=[\u0900-\u097f]\ \|)  # A bar typed for Hindi's full stop.
      | (?<=[\u0386-\u03ce][;\u037e])                  # Greek's question mark.
    )""",
    re.VERBOSE,
)
_FALSE_ENDINGS = re.compile(
    r"""[.\uff0e。\uff01\uff1f] (?:
        (?<=\b[бвгдекпстчد]\.)                         # Other languages' abbreviations, by length.
      | (?<=\b(?:Hr|Fr|Nr|Jl|ул|кв|пр|см|डॉ)\.)
      | (?<=\b(?:Sra|Dra|Dña|Mme|Sig|Str|Bpk|bzw|ggf|стр|тел)\.)
      | (?<=\b(?:Srta|Avda|Mlle|Dott)\.)
      | (?<=\bca\.) (?=\ \d)
      | (?<=\b[А-ЯЁ]\.) (?=\ ?[А-ЯЁ])                  # A Russian initial.
      | (?<=\d\.) (?=\ (?:Januar|Februar|März|April|Mai|Juni|Juli|August  # A German date.
            | September|Oktober|November|Dezember)\b)
      | (?<=\d\uff0e) (?=\d)                           # A full-width decimal point.
      | (?=[」』](?:と|って))                           # A Japanese quotation within a sentence.
    )""",  # noqa: RUF001 - The Cyrillic letters are meant.
    re.VERBOSE,
)


def find_sentences(text: str) -> Iterator[Span]:
    """Each sentence, without the space around it. Each takes little time, however long the text."""
    start = 0
    for end in _endings(text):
        if trimmed := text[start:end].lstrip():
            start = end - len(trimmed)
            yield start, start + len(trimmed.rstrip())
        start = end


def estimate_sentences(text: str) -> int:
    """About how many sentences a text can have, for a fraction of the cost of finding them."""
    return len(_MAYBE_AN_ENDING.findall(text))


def _endings(text: str) -> Iterator[int]:
    size = len(text)
    first = _MAYBE_AN_ENDING.search(text)
    start, settled = 0, 0 if first and first.end() < size else size
    while settled < size:
        limit = size if start + _WINDOW >= size else start + _WINDOW - _LOOK_AHEAD
        sentences = sentencex.get_sentence_boundaries(
            "en", _as_prose(text[start : start + _WINDOW])
        )
        ends = [start + sentence["end_index"] for sentence in sentences]
        if ends := [end for end in ends if settled < end <= limit]:
            yield from ends
            start = settled = ends[-1]
        else:
            start, settled = limit - _LOOK_BEHIND, limit
    yield size


def _as_prose(text: str) -> str:
    if not text.isascii():
        text = _ODD_SPACES.sub(" ", text)
    text = _FALSE_ENDINGS.sub("x", text)
    return _MISSED_ENDINGS.sub(lambda found: "!".rjust(len(found[0]), "x"), text)
