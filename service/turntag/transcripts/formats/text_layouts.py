"""The layouts of text transcripts. Each pattern must match a whole line."""

import re
from dataclasses import dataclass
from functools import cached_property

_NEVER = "(?!)"


@dataclass(frozen=True)
class TextLayout:
    """A line that is none of these goes on from the line above."""

    name: str
    openings: tuple[str, ...]
    """A line that starts a message. Its groups may be `speaker`, `time` and `text`."""
    unnamed: str = _NEVER
    """A line that starts a message too, but is no sign of this layout."""
    notice: str = _NEVER
    """A line that starts something other than speech."""
    ignored: str = _NEVER
    """A line that may stand in the middle of a message."""
    placeholder: str = _NEVER
    """What is cut out of a message's lines. A message with nothing left is a notice."""
    speaker_below: bool = False
    """Whether the first line of a message of several is its speaker."""
    has_times: bool = True
    """If not, any `Name: text` opens a message, and only an ignored line shows the layout."""

    @cached_property
    def line(self) -> list[tuple[str, re.Pattern[str]]]:
        """The kinds of line, in the order in which they are tried."""
        openings = [("opening", pattern) for pattern in self.openings]
        others = [("ignored", self.ignored), ("notice", self.notice), ("unnamed", self.unnamed)]
        kinds = openings + others if self.has_times else others + openings
        return [(kind, re.compile(pattern)) for kind, pattern in kinds if pattern != _NEVER]


# A name and its colon, which is not that of a clock time, a link or a smiley.
NAMED = r"""(?P<speaker>[^\s:"“][^:?!"“]{0,59}?)\s?[:\uff1a](?![/()]|(?<=\d:)\d)\s*"""

_TEXT = r"(?P<text>.*)"
_CLOCK = r"\d{1,3}:\d\d(?::\d\d)?(?:[.,]\d{1,6})?"
_SECONDS = r"\d{1,2}:\d{1,2}:\d{1,2}(?:[.,]\d{1,6})?"
_DAY = r"(?:\d[\d./-]{5,9},?[ T])?"
_TIME = rf"(?P<time>{_DAY}{_CLOCK}(?:\s?[AaPp][Mm])?(?:\s?(?:-->|-)\s?{_CLOCK})?)"
_NAME = r"(?P<speaker>[^\s:][^:?!]{0,79}?)"

# WhatsApp writes dates and times as the phone's locale does: `3/4/24, 9:01 p. m.`,
# `4.3.2024 klo 21.01`, `2024. 3. 4. 오후 9:01`, and with marks of direction among Arabic digits.
_MARKS = r"[\u200e\u200f\u202a-\u202e\ufeff]{0,3}"
_DATE = rf"\d{{1,4}}{_MARKS}[./-]\s?(?:\d\d?|[^\W\d]{{3,4}}){_MARKS}[./-]\s?\d{{1,4}}"
_HOUR = r"\d\d?(?:[:.]|\sh\s)\d\d(?:[:.]\d\d)?"
_WORDS = r"[^\d:\[\]-]{0,20}?"
_STAMP = rf"(?P<time>{_DATE}{_WORDS}{_HOUR}{_WORDS}|{_HOUR}{_WORDS}{_DATE})"
_ANDROID = rf"{_MARKS}{_STAMP}\s[-\u2013]\s"
_IPHONE = rf"{_MARKS}\[{_STAMP}\](?:\s-)?\s"
# Quotes are paired, or the colon in `Ann changed the subject to "Plan: B"` would end a name.
_CONTACT = r"""(?P<speaker>(?:[^:"“„«]|["“„«][^:"“”»]{0,40}["“”»]){1,80}?):(?:\s|$)"""
_WHATSAPP_PLACEHOLDER = (
    # An iPhone starts its own words with a left-to-right mark, in any language.
    r"^\u200e.*|\u200e<[^<>]*>$|^.{0,200}\u200edocument omitted$|\u200e[\w ]{1,30}$"
    r"|^\u200f?<[^<>]{4,80}>$|<This message was edited>$|^.{1,100}\.\w{3,4} \([^\d()]{4,30}\)$"
    r"|^(?:image|video|audio|sticker|GIF|document|Contact card) omitted$|^null$"
    r"|^\w+: https://maps\.google\.com/\S*$|^live location shared$|^Missed (?:voice|video) call$"
    r"|^(?:This message was deleted|You deleted this message|Waiting for this message"
    r"|Se eliminó este mensaje|Eliminaste este mensaje|Mensagem apagada|Você apagou esta mensagem"
    r"|Ce message a été supprimé|Diese Nachricht wurde gelöscht|Pesan ini telah dihapus"
    r"|Questo messaggio è stato eliminato|Данное сообщение удалено)\.?$"
)
_CHAT_PLACEHOLDER = (
    r"""^(?:Replying to ["“].*|Reacted to ["“].* with \S+|Removed a \S+ reaction from ["“].*"""
    r"|\*\*\* .* \*\*\*|[^:]{1,60} (?:has )?(?:joined|left) the (?:chat|meeting|conversation))$"
)
_MEETING_NOTICE = (
    r".{1,80} (?:(?:started|stopped) transcription|(?:joined|left) the meeting)"
    r"|Transcribed by \S*otter\.ai\S*"
)
_LONE_TIME = rf"[\[(]?{_SECONDS}(?:,{_SECONDS})?[\])]?"

TEXT_LAYOUTS = [
    TextLayout(
        "WhatsApp (Android)",
        (_ANDROID + _CONTACT + _TEXT,),
        notice=_ANDROID + ".*",
        placeholder=_WHATSAPP_PLACEHOLDER,
    ),
    TextLayout(
        "WhatsApp (iPhone)",
        (_IPHONE + _CONTACT + _TEXT,),
        notice=_IPHONE + ".*",
        placeholder=_WHATSAPP_PLACEHOLDER,
    ),
    TextLayout(
        "Zoom chat",
        (
            rf"{_TIME}\s+(?:From|De|Von|Da|Van)\s+(?P<speaker>[^:]{{1,100}})"
            rf"\s(?:[Tt]o|[Pp]ara|[Aa]n|[àÀ]|a|aan)\s[^:]{{1,120}}:{_TEXT}",
            rf"{_TIME}\s+From\s+(?P<speaker>[^:]{{1,100}}):{_TEXT}",
        ),
        placeholder=_CHAT_PLACEHOLDER,
    ),
    TextLayout("Zoom captions", (rf"\[(?P<speaker>.{{1,100}})\]\s+{_TIME}",)),
    TextLayout(
        "Teams",
        (rf"(?P<time>{_SECONDS})\s*-->\s*{_SECONDS}",),
        notice=_MEETING_NOTICE,
        speaker_below=True,
    ),
    TextLayout(
        "Otter or Teams",
        (rf"{_NAME}(?:\s\s+|\t){_TIME}",),
        unnamed=rf"(?P<time>{_CLOCK})",
        notice=_MEETING_NOTICE,
    ),
    TextLayout(
        "timed dialog",
        (
            rf"[\[(]?{_TIME}[\])]?\s+(?:-\s)?{NAMED}{_TEXT}",
            rf"[\[(]?{_TIME}[\])]?\s+<(?P<speaker>[^<>]{{1,40}})>\s{_TEXT}",
            rf"{_NAME}\s+[\[(]{_TIME}[\])](?::{_TEXT})?",
            rf"{_NAME}:\s+[\[(]{_TIME}[\])]{_TEXT}",
            # `Ann Lee 0:03`, but neither `See you at 10:30` nor `3 April 2024, 10:30`.
            rf"(?P<speaker>(?:[^\W\d_a-z][^\s:?!]{{0,30}}\s){{1,4}}(?:\d\d?\s)?)(?:-\s)?{_TIME}",
        ),
        unnamed=rf"(?:[\[(]|(?={_SECONDS}\s)){_TIME}[\])]?\s+{_TEXT}",
        notice=_MEETING_NOTICE,
        placeholder=_CHAT_PLACEHOLDER,
    ),
    TextLayout(
        "Google Meet",
        (NAMED + _TEXT,),
        notice=r"(?:Transcription|Meeting) ended after .*|[^:]{1,40} \d\d:\d\d:\d\d(?: 👋)?"
        r"|.*\s[-\u2013]\s(?:Trans[ck]ri\w+)",
        ignored=rf"{_LONE_TIME}|This editable transcript was computer generated.*",
        has_times=False,
    ),
    TextLayout(
        "timed lines",
        (rf"(?:[\[(]|(?={_SECONDS}\s)){_TIME}[\])]?\s+{_TEXT}", rf"[\[(]?{_TIME}[\])]?"),
        notice=_MEETING_NOTICE,
    ),
]
"""The more particular layouts come first."""

DIALOG = TextLayout(
    "dialog",
    (
        rf"[\[(]?{_TIME}[\])]?\s+(?:-\s)?{NAMED}{_TEXT}",
        rf"{_NAME}\s+[\[(]{_TIME}[\])]:{_TEXT}",
        NAMED + _TEXT,
    ),
    has_times=False,
)
"""`Speaker: text`, where few lines or none have a time."""

LINES = TextLayout("an utterance a line", (_TEXT,))
