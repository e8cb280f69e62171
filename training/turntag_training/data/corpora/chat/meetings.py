"""MRDA's finer tags, as training text for `chat`."""

from turntag_training.data.corpora import mrda
from turntag_training.data.corpora.chat.acts import tag_table
from turntag_training.data.corpora.corpus import Acts, Dialog, paper_split

_BY_FULL_TAG = tag_table(
    {
        "ft": "thanks",
        "fa": "apology not_understood",
        "br": "not_understood open_question yes_no_question",
        "bh": "acknowledge yes_no_question not_understood",
        "b bk": "acknowledge",
        "aa": "affirm acknowledge",
        "ar": "deny",
        "no": "unsure",
    }
)
_QUESTIONS = tag_table(
    {
        "qy": "yes_no_question request offer acknowledge other",
        "qw qo": "open_question",
        "qh": "open_question yes_no_question",
        "qr qrr": "open_question yes_no_question other",
    }
)
_STATEMENTS = tag_table(
    {
        "na": "statement affirm",
        "am": "unsure statement",
        "aap": "amend unsure statement",
        "ng nd arp": "statement deny amend",
        "bc bsc": "amend statement",
        "ba fe by fw bd m r": "acknowledge statement",
        "co": "request hold",
        "cs": "statement request offer",
        "cc": "offer statement request",
    }
)
# Its plain statements include greetings and the like, but those are short.
_SHORT_WORDS = 3


def dialogs() -> list[Dialog]:
    """The training meetings alone."""
    meetings = {
        name: Dialog.of(((line.speaker, line.text, _acts(line)) for line in lines), "mrda")
        for name, lines in mrda.meetings().items()
    }
    return paper_split("mrda", meetings)[0]


def _acts(line: mrda.Line) -> Acts:
    short = len(line.text.split()) <= _SHORT_WORDS
    if line.basic == "F":
        return ("other", "acknowledge")
    if line.basic == "D":
        return ("other",) if short and line.full == "%" else ()
    if line.full in _BY_FULL_TAG:
        return _BY_FULL_TAG[line.full]
    if line.basic == "Q":
        return _QUESTIONS.get(line.general, ())
    return _STATEMENTS.get(line.full, () if short else ("statement",))
