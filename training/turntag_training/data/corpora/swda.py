"""The Switchboard Dialog Act corpus: every row, with the 42 SWBD-DAMSL classes and `+`."""

import csv
import re
from io import StringIO

from turntag.engine.bundle import Act
from turntag_training.data.corpora.archive import Archive
from turntag_training.data.corpora.corpus import Corpus, Dialog, paper_split

ARCHIVE = Archive(
    "swda",
    "Switchboard Dialog Act corpus (Jurafsky, Shriberg and Biasca 1997; CSV form by C. Potts)",
    "CC BY-NC-SA 3.0 (non-commercial)",
    ("https://github.com/cgpotts/swda/raw/master/swda.zip",),
)

LABELS = [
    Act(name=name, tags=tags.split(), description=description)
    for name, tags, description in [
        ("statement", "sd", "states a fact or tells a story"),
        ("backchannel", "b", "shows that they are listening"),
        ("opinion", "sv fx", "gives an opinion"),
        ("continuation", "+", "goes on with their own interrupted utterance"),
        ("abandoned", "%", "breaks off, or cannot be interpreted"),
        ("agree", "aa", "agrees or accepts"),
        ("appreciation", "ba fe", "reacts with an assessment or an exclamation"),
        ("yes_no_question", "qy qr", "asks whether something is so"),
        ("non_verbal", "x", "laughs or makes another sound"),
        ("yes_answer", "ny", "answers yes"),
        ("closing", "fc", "ends the call"),
        ("wh_question", "qw", "asks what, when, where, who, why or how"),
        ("no_answer", "nn", "answers no"),
        ("response_acknowledgement", "bk", "acknowledges an answer"),
        ("hedge", "h", "softens what they said, or is unsure"),
        ("declarative_yes_no_question", "qy^d", "asks yes or no in the form of a statement"),
        ("other", 'fo o fw " by bc', "does something that no other class covers"),
        ("backchannel_question", "bh", "shows interest with a short question"),
        ("quotation", "^q", "quotes someone"),
        ("summarise", "bf", "restates what the other said"),
        ("affirmative_answer", "na ny^e", "answers yes in other words"),
        ("directive", "ad", "tells the other to do something"),
        ("completion", "^2", "finishes the other's sentence"),
        ("repeat_phrase", "b^m", "repeats the other's words"),
        ("open_question", "qo", "invites any kind of answer"),
        ("rhetorical_question", "qh", "asks without wanting an answer"),
        ("hold", "^h", "plays for time before answering"),
        ("reject", "ar", "disagrees or refuses"),
        ("negative_answer", "ng nn^e", "answers no in other words"),
        ("not_understood", "br", "did not hear or follow"),
        ("other_answer", "no", "answers with neither yes nor no"),
        ("opening", "fp", "opens the call"),
        ("or_clause", "qrr", "adds an alternative to a question"),
        ("dispreferred_answer", "arp nd", "gives a reluctant or partly negative answer"),
        ("third_party_talk", "t3", "speaks to someone who is not on the call"),
        ("offer", "oo co cc", "offers, suggests or commits"),
        ("self_talk", "t1", "speaks to themselves"),
        ("downplayer", "bd", "plays down an apology or a compliment"),
        ("maybe", "aap am", "accepts in part"),
        ("tag_question", "^g", "adds a tag such as 'right?'"),
        ("declarative_wh_question", "qw^d", "asks what or how in the form of a statement"),
        ("apology", "fa", "apologises"),
        ("thanks", "ft", "thanks"),
    ]
]
_ACT_OF_TAG = {tag: label.name for label in LABELS for tag in label.tags}

# Comments, sound notes, the openings of {F ...} braces, dashes that stand alone, and the marks of
# repairs, overlaps, doubt and utterance ends. Users' text has none, and they give the act away.
_MARKUP = re.compile(r"\*.*|<<.*?>>|\{[A-Z]|--|(?<!\w)-|-(?=/)|\(\(|\)\)|[{}\[\]+#/]")


def read() -> Corpus:
    dialogs = {}
    for _, content in ARCHIVE.files("sw_*.utt.csv"):
        rows = list(csv.DictReader(StringIO(content.decode())))
        dialogs[f"sw{rows[0]['conversation_no']}"] = Dialog.of(
            (row["caller"], clean(row["text"]), (collapse(row["act_tag"]),)) for row in rows
        )
    train, validation, test = paper_split("swda", dialogs)
    return Corpus(LABELS, train, validation, test, ARCHIVE.credit, ARCHIVE.licence)


def collapse(tag: str) -> str:
    """The class of one of the corpus's more than 200 compound tags."""
    first = re.split("[,;]", tag)[0].strip()
    if first not in _ACT_OF_TAG:
        first = re.sub(r"(?<=.)\^.*|[()@*]", "", first)
    return _ACT_OF_TAG[first]


def clean(text: str) -> str:
    """The words without the transcribers' markup. A row left with none becomes a full stop."""
    words = " ".join(_MARKUP.sub(" ", text).split())
    return re.sub(r" (?=[.,?!])", "", words) or "."
