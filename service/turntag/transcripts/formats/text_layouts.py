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
    placeholder: str = ""
    """What is cut out of a message's lines. A message with nothing left is a notice."""
    speaker_below: bool = False
    """Whether the first line of a message of several is its speaker."""
    has_times: bool = True
    """If not, any `Name: text` opens a message, and only the other lines show the layout."""
    is_like_speech: bool = False
    """Whether an opening could be speech, such as `Monday 10:30`. It then needs more proof."""

    @cached_property
    def patterns(self) -> list[tuple[str, re.Pattern[str]]]:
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
_DAY = r"(?:\d{1,4}[./-] ?\d\d?(?:[./-] ?\d{1,4})?[.,]?[ T])?"
_AM_OR_PM = r"(?:\s?[AaPp](?:[Mm]|\.\s?[Mm]\.))?"
_TIME = rf"(?P<time>{_DAY}{_CLOCK}{_AM_OR_PM}(?:\s?(?:-->|[-\u2013])\s?{_CLOCK})?)"
_NAME = r"(?P<speaker>[^\s:][^:?!]{0,79}?)"
# `Ann van Dijk` and `Speaker 2`, but neither `See you at` nor `3 April 2024,`.
_PROPER_NAME = (
    r"(?P<speaker>(?:[^\W\d][^\s:?!]{0,30}\s){0,4}(?:[^\W\d_a-z]|\()[^\s:?!.]{0,30}(?:\s\d\d?)?)"
)

# WhatsApp writes dates and times as the phone's locale and calendar do: `3/4/24, 9:01 p. m.`,
# `4.3.2024 klo 21.01`, `2024. 3. 4. 오후 9:01`, `3/4/R6`, and with marks of direction in Arabic.
_MARKS = r"[\u200e\u200f\u202a-\u202e\ufeff]{0,3}"
_PART = rf"{_MARKS}[./年月년월-]\s?"
_MONTH = r"[^\W\d]{3,9}\.?"
_DATE = (
    rf"(?:[A-Z]?\d{{1,4}}{_PART}(?:\d{{1,4}}|{_MONTH}){_PART}[A-Z]?\d{{1,4}}"
    rf"|(?:\d\d?\.?\s(?:de\s)?{_MONTH}|{_MONTH}\s\d\d?)(?:,?\s(?:de\s)?\d{{4}})?(?=[,\s\]]))"
)
_HOUR = r"\d\d?(?:[:.]|\sh\s)\d\d(?:[:.]\d\d)?"
_WORDS = r"[^\d:\[\]-]{0,20}?"
_STAMP = rf"(?P<time>{_DATE}{_WORDS}{_HOUR}{_WORDS}|{_HOUR}{_WORDS}{_DATE})"
# Quotes are paired, or the colon in `Ann changed the subject to "Plan: B"` would end a name.
_CONTACT = r"""(?P<speaker>(?:[^:"“„«]|["“„«][^:"“”»]{0,40}["“”»]){1,80}?):(?![/\d])"""
_WHATSAPP_PLACEHOLDER = "|".join(
    [
        # An iPhone starts its own words with a left-to-right mark, in any language.
        r"^\u200e.*",
        r"^.{1,200}\.\w{2,4} (?:• .{1,20} )?(?:\u200e.{1,60}|document omitted)$",
        r"\u200e(?:<[^<>]*>|[\w ]{1,30})$",
        # Android has `<Media omitted>` and `IMG-1.jpg (file attached)`, in any language.
        r"^\u200f?<[^<>]{4,80}>$",
        r"^.{1,100}\.(?:jpe?g|png|webp|gif|mp[34]|opus|m4a|aac|pdf|vcf|docx?|xlsx?|pptx?|zip) "
        r"\([^\d()]{4,30}\)$",
        r"<This message was edited>$",
        r"^[^:]{1,100}: https://(?:maps\.google\.com/\?q=|foursquare\.com/v/)\S*$",
        r"^(?:(?:image|video|audio|sticker|GIF|Contact card) omitted|null|live location shared"
        r"|Missed (?:voice|video) call|Messages .{0,40} end-to-end encrypt.*|Your security code .*"
        r"Tap .*|This message was deleted|You deleted this message|Waiting for this message"
        r"|Se eliminó este mensaje|Eliminaste este mensaje|Mensagem apagada|Pesan ini telah dihapus"
        r"|Ce message a été supprimé|Diese Nachricht wurde gelöscht|Данное сообщение удалено"
        r"|Questo messaggio è stato eliminato|Dit bericht is verwijderd)\.?$",
    ]
)
_CHAT_PLACEHOLDER = (
    r"""^(?:Replying to ["“].*|Reacted to ["“].* with \S+|Removed a \S+ reaction from ["“].*"""
    r"|\*\*\* .* \*\*\*|[^:]{1,60} (?:has )?(?:joined|left) the (?:chat|meeting|conversation))$"
)
_MEETING_NOTICE = (
    r".{1,80} (?:(?:started|stopped) transcription|(?:joined|left) the meeting)"
    r"|Transcribed by \S*otter\.ai\S*"
)
_LONE_TIME = rf"[\[(]?{_TIME}(?:,{_SECONDS})?[\])]?"
_TIME_AND_TEXT = rf"(?:[\[(]|(?={_DAY}{_SECONDS}\s)){_TIME}[\])]?\s+{_TEXT}"
_TIME_AND_NAME = rf"[\[(]?{_TIME}[\])]?\s+(?:[-|]\s)?{NAMED}{_TEXT}"
_HEADING = rf"{_NAME}(?:\s\s+|\t){_TIME}"


def _whatsapp(stamp: str) -> TextLayout:
    return TextLayout(
        "WhatsApp",
        (_MARKS + stamp + _CONTACT + _TEXT,),
        notice=_MARKS + stamp + ".*",
        placeholder=_WHATSAPP_PLACEHOLDER,
    )


TEXT_LAYOUTS = [
    _whatsapp(rf"{_STAMP}\s[-\u2013]\s"),  # Android
    _whatsapp(rf"\[{_STAMP}\](?:\s-)?\s"),  # iPhone
    _whatsapp(rf"(?P<time>{_DATE}{_WORDS}{_HOUR}{_AM_OR_PM}):\s"),  # Older iPhone
    TextLayout(
        "Zoom chat",
        (
            rf"{_TIME}\s+(?:From|De|Von|Da|Van)\s+(?P<speaker>[^:]{{1,100}})"
            rf"\s(?:[Tt]o|[Pp]ara|[Aa]n|[àÀ]|a|aan)\s[^:]{{1,120}}:{_TEXT}",
            rf"{_TIME}\s+From\s+(?P<speaker>[^:]{{1,100}}):{_TEXT}",
        ),
        unnamed=rf"(?={_DAY}{_SECONDS}\s){_TIME}\s+(?:{NAMED})?{_TEXT}",
        placeholder=_CHAT_PLACEHOLDER,
    ),
    TextLayout("Zoom captions", (rf"\[(?P<speaker>.{{1,100}})\]\s+{_TIME}",)),
    TextLayout(
        "Teams",
        (rf"(?P<time>{_SECONDS})\s*-->\s*{_SECONDS}",),
        notice=_MEETING_NOTICE,
        speaker_below=True,
    ),
    TextLayout("Otter or Teams", (_HEADING,), unnamed=_LONE_TIME, notice=_MEETING_NOTICE),
    TextLayout(
        "timed dialog",
        (
            _TIME_AND_NAME,
            rf"[\[(]?{_TIME}[\])]?\s+<(?P<speaker>[^<>]{{1,40}})>\s{_TEXT}",
            rf"{_NAME}\s+[\[(]{_TIME}[\])](?::{_TEXT})?",
            rf"{_NAME}:\s+[\[(]{_TIME}[\])]{_TEXT}",
        ),
        unnamed=_TIME_AND_TEXT,
        notice=_MEETING_NOTICE,
        placeholder=_CHAT_PLACEHOLDER,
    ),
    TextLayout(
        "timed dialog",
        (
            rf"{_PROPER_NAME}:?\s(?:-\s)?{_TIME}",
            rf"{_TIME}\s[-|]\s{_PROPER_NAME}",
            rf"\[{_TIME}\]\s{_PROPER_NAME}",
        ),
        notice=_MEETING_NOTICE,
        is_like_speech=True,
    ),
    TextLayout(
        "Google Meet",
        (NAMED + _TEXT,),
        notice=r"[^:]{1,40} \d\d:\d\d:\d\d(?: 👋)?|.*\s[-\u2013]\sTrans[ck]ri\w+",
        ignored=rf"{_LONE_TIME}|This editable transcript was computer generated.*",
        has_times=False,
    ),
    TextLayout("timed lines", (_TIME_AND_TEXT,), notice=_MEETING_NOTICE),
    TextLayout(
        "timed lines", (_LONE_TIME,), unnamed=_HEADING, notice=_MEETING_NOTICE, is_like_speech=True
    ),
]
"""The more particular layouts come first."""

DIALOG = TextLayout(
    "dialog",
    (_TIME_AND_NAME, rf"{_NAME}\s+[\[(]{_TIME}[\])]:{_TEXT}", NAMED + _TEXT),
    has_times=False,
)
"""`Speaker: text`, where few lines or none have a time."""

LINES = TextLayout("an utterance a line", (_TEXT,))
