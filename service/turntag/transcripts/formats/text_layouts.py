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
    """What is cut out of a message, with `^` and `$` for each line. A blank rest is a notice."""
    proof: str = ""
    """What some line must hold, where the openings alone could be speech."""
    speaker_below: bool = False
    """Whether the first line of a message of several is its speaker."""
    spans_lines: bool = False
    """Whether its patterns may match two lines, with a line feed between them."""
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
_RECENT_DAY = "(?:Today|Yesterday)"
_DAY = rf"(?:\d{{1,4}}[./-] ?\d\d?(?:[./-] ?\d{{1,4}})?[.,]?[ T]|{_RECENT_DAY}(?: at|,)? )?"
_AM_OR_PM = r"(?:\s{0,2}[AaPp](?:[Mm]|\.\s?[Mm]\.))?"
_TIME = rf"(?P<time>{_DAY}{_CLOCK}{_AM_OR_PM}(?:\s?(?:-->|[-\u2013])\s?{_CLOCK})?)"
_NAME = r"(?P<speaker>[^\s:][^:?!]{0,79}?)"
# `Ann van Dijk` and `Speaker 2`, but neither `See you at` nor `3 April 2024,`.
_PROPER_NAME = (
    rf"(?P<speaker>(?:[^\W\d][^\s:?!]{{0,30}}\s){{0,4}}(?!{_RECENT_DAY})"
    r"(?:[^\W\d_a-z]|\()[^\s:?!.]{0,30}(?:\s\d\d?)?)"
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
_EXTENSION = (
    r"(?:jpe?g|png|webp|gif|mp[34]|opus|m4a|aac|pdf|vcf|docx?|xlsx?|pptx?|zip|txt|csv|apk|epub)"
)
_WHATSAPP_PLACEHOLDER = "|".join(
    [
        r"\A\u200e?POLL:\n(?s:.*)OPTION: .*",
        # An iPhone starts its own words with a left-to-right mark, in any language.
        r"^\u200e.*",
        r"^.{1,200}\.\w{2,4} (?:• .{1,20} )?(?:\u200e.{1,60}|document omitted)$",
        r"\u200e(?:<[^<>\n]*>|[\w ]{1,30})$",
        # Android has `<Media omitted>` and `IMG-1.jpg (file attached)`, in any language.
        r"^\u200f?<[^<>\n]{4,80}>$",
        # A document's name may come again on the next line.
        rf"^(?:.{{1,100}}\.{_EXTENSION}|DOC-[\w-]{{1,30}}\.) \([^\d()\n]{{4,30}}\)$"
        rf"(?:\n.{{1,100}}\.{_EXTENSION}$)?",
        r"<[^<>\n]{0,30}(?:edited|editó|editada|bearbeitet|modifié|modificato|bewerkt|diedit"
        r"|изменено)[^<>\n]{0,20}>$",
        r"^[^:\n]{1,100}: https://(?:maps\.google\.com/\?q=|foursquare\.com/v/)\S*$",
        r"^(?:Missed (?:group )?(?:voice|video) call|Verpasster (?:Sprach|Video)anruf"
        r"|(?:Llamada(?: de voz)?|Videollamada|(?:Chamada|Ligação) de (?:voz|vídeo)) perdida"
        r"|Appel (?:vocal|vidéo) manqué|(?:Chiamata vocale|Videochiamata) persa"
        r"|Пропущенный (?:аудио|видео)звонок|Panggilan (?:suara|video) tak terjawab)$",
        r"^(?:(?:image|video|audio|sticker|GIF|Contact card) omitted|null|live location shared"
        r"|Messages .{0,40} end-to-end encrypt.*|Your security code .*"
        r"Tap .*|This message was deleted|You deleted this message"
        r"|Waiting for this message(?:\. This may take a while)?|Du hast diese Nachricht gelöscht"
        r"|Vous avez supprimé ce message|Você apagou esta mensagem|Hai eliminato questo messaggio"
        r"|Se eliminó este mensaje|Eliminaste este mensaje|Mensagem apagada|Pesan ini telah dihapus"
        r"|Ce message a été supprimé|Diese Nachricht wurde gelöscht|Данное сообщение удалено"
        r"|Questo messaggio è stato eliminato|Dit bericht is verwijderd)\.?$",
    ]
)
# Zoom quotes the start of the message that is answered, with its line breaks.
_QUOTE = r"""["“„«](?s:.{0,200}?)["“”»]"""
_CHAT_PLACEHOLDER = "|".join(
    [
        rf"\A(?:Replying to|Antwort(?:en)? auf|Respondi?endo a|Répondre à) {_QUOTE}:?$",
        r"\A(?:Reacted to|Hat auf|(?:Se ha reaccionado|Reaccionó|Reagiu) a|A réagi à) "
        rf"{_QUOTE} (?:with|mit|con|com|avec) \S+(?: reagiert)?$",
        r'\AReacted to (?s:.{1,200}) with "\S+"$',
        rf"\ARemoved a \S+ reaction from {_QUOTE}$",
        # Newer versions list who reacted below the message itself.
        r"\n[^:\n]{1,300}:[\U0001f300-\U0001faff\u2600-\u27bf\ufe0f\u200d]{1,12}$",
        r"^\*\*\* .* \*\*\*$",
        r"^[^:\n]{1,60} (?:has )?(?:joined|left) the (?:chat|meeting|conversation)$",
    ]
)
_MEETING_NOTICE = (
    r"(?:.{1,80} )?(?:(?:started|stopped) transcription|Transkription (?:gestartet|beendet)"
    r"|(?:inició|detuvo|iniciado|detenido) la transcripción"
    r"|a (?:commencé|démarré|arrêté) la transcription)"
    r"|.{1,80} (?:joined|left) the meeting|Transcribed by \S*otter\.ai\S*"
)
_SPOKEN_TIME = r"(?:\d\d? (?:hour|minute|second)s? ?){1,3}"
_WEBEX_NAMES = r"from (?P<speaker>[^:]{1,100}) to [^:]{1,120}:"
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


def _name_and_time(two_lines: str) -> TextLayout:
    return TextLayout(
        "timed dialog",
        (two_lines,),
        unnamed=_LONE_TIME,
        notice=_MEETING_NOTICE,
        spans_lines=True,
        is_like_speech=True,
    )


TEXT_LAYOUTS = [
    _whatsapp(rf"{_STAMP}\s[-\u2013]\s"),  # Android
    _whatsapp(rf"\[{_STAMP}\](?:\s-)?\s"),  # iPhone
    _whatsapp(rf"(?P<time>{_DATE}{_WORDS}{_HOUR}{_AM_OR_PM}):\s"),  # Older iPhone
    TextLayout(
        "Zoom chat",
        (
            rf"{_TIME}\s+(?:From|De|Von|Da|Van|開始)\s+(?P<speaker>[^:]{{1,100}})"
            rf"\s(?:[Tt]o|[Pp]ara|[Aa]n|[àÀ]|a|aan|に)\s[^:]{{1,120}}:{_TEXT}",
            rf"{_TIME}\s+From\s+(?P<speaker>[^:]{{1,100}}):{_TEXT}",
        ),
        unnamed=rf"(?={_DAY}{_SECONDS}\s){_TIME}\s+(?:{NAMED})?{_TEXT}",
        placeholder=_CHAT_PLACEHOLDER,
    ),
    TextLayout(
        "Webex chat",
        (
            rf"{_WEBEX_NAMES}\s+{_TIME}",
            rf"(?P<time>(?:{_DATE},?\s+)?{_CLOCK}{_AM_OR_PM})\s+{_WEBEX_NAMES}{_TEXT}",
        ),
    ),
    TextLayout(
        "Discord",
        (rf"\[{_STAMP}\] (?P<speaker>.{{1,80}}?)(?: \(pinned\))?",),
        notice=r"\{(?:Attachments|Embed|Reactions|Stickers)\}|={20,}",
        placeholder=r"\A(?:Joined the server|Pinned a message|Started a thread)\.$",
        proof="^Guild: ",
    ),
    TextLayout(  # As copied from its window, where a badge puts the time on a line of its own.
        "Discord",
        (rf"(?P<speaker>.{{1,80}}?)\s— (?P<time>(?:{_DATE})?{_WORDS}{_HOUR}{_AM_OR_PM}|{_DATE})",),
        placeholder="^(?:Image|Forwarded)$",
        spans_lines=True,
        is_like_speech=True,
    ),
    TextLayout("Zoom captions", (rf"\[(?P<speaker>.{{1,100}})\]\s+{_TIME}",)),
    TextLayout(
        "Teams",
        (rf"(?P<time>{_SECONDS})\s*-->\s*{_SECONDS}",),
        notice=_MEETING_NOTICE,
        speaker_below=True,
    ),
    TextLayout(  # As copied from its window, with initials and with times spelled out.
        "Teams",
        (rf"(?P<speaker>\D.{{0,80}}?) (?P<time>{_SPOKEN_TIME})",),
        notice=_MEETING_NOTICE,
        ignored=rf"(?:.{{1,80}}\n)?{_SPOKEN_TIME}{_CLOCK}|(?!OK)[A-Z]{{2}}",
        proof=_SPOKEN_TIME + _CLOCK,
        spans_lines=True,
    ),
    TextLayout("Otter or Teams", (_HEADING,), unnamed=_LONE_TIME, notice=_MEETING_NOTICE),
    TextLayout(
        "timed dialog",
        (
            _TIME_AND_NAME,
            rf"[\[(]?{_TIME}[\])]?\s+<(?P<speaker>[^<>]{{1,40}})>\s{_TEXT}",
            rf"{_NAME},?\s+[\[(]{_TIME}[\])](?::{_TEXT})?",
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
            rf"{_TIME}\s(?:[-|]\s|(?![AP]\.?M\b)){_PROPER_NAME}",
            rf"\[{_TIME}\]\s{_PROPER_NAME}",
        ),
        notice=_MEETING_NOTICE,
        is_like_speech=True,
    ),
    _name_and_time(rf"{_PROPER_NAME}:?\n{_LONE_TIME}"),
    _name_and_time(rf"{_LONE_TIME}\n{_PROPER_NAME}"),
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
