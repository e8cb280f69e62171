"""Which of a table's columns hold the text, the speaker, the conversation and the act."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Number
from typing import Self

from turntag.errors import ColumnError

Sample = Mapping[str, Sequence[object]]
"""Each column's name, with its first few values."""

MAX_COLUMNS = 1000

# For each role, groups of usual names with the likeliest first. Two columns of one group are
# ambiguous. Names are compared as `plain_name` gives them.
_USUAL_NAMES = {
    "text": [
        "text utterance utterancetext message messagetext messagebody msg content body "
        "sentence transcript transcription",
        "messagecontent textbody bodytext plainbody plaintext transcripttext chatmessage chattext "
        "contents texto texte testo mensaje mensagem messaggio nachricht",
        "comment commenttext commentbody comments",
        "value",
    ],
    "speaker": [
        "speaker",
        "speakerid",
        "speakername",
        "speakerlabel",
        "interlocutor",
        "role participantrole speakerrole",
        "participant sender author from",
        "participantid senderid authorid",
        "sendername authorname sendertype authortype",
        "actor character caller who user username",
        "speakertype speakertag participantname participanttype actorname actortype usertype "
        "authorrole senderrole fromname sentby createdby commentauthor agentorcustomer "
        "customeroragent agentcustomer customeragent sprecher absender hablante locuteur",
        "direction messagedirection party side person",
        "name",
    ],
    "conversation": [
        "conversationid",
        "convid convoid dialogid dialogueid transcriptid chatid callid",
        "conversation conversationno conversationnumber dialog dialogue",
        "threadid sessionid meetingid ticketid contactid interactionid",
        "caseid casenumber caseno ticketnumber ticketno chatnumber sessionnumber conversationsid "
        "conversationuuid incidentid incidentnumber engagementid interviewid",
        "case ticket thread session chat call meeting",
    ],
    "act": ["act", "dialogact dialogueact speechact acttag da", "label tag intent class category"],
}
_RANKS = {
    role: {name: rank for rank, group in enumerate(groups) for name in group.split()}
    for role, groups in _USUAL_NAMES.items()
}
# These may also name a flag, or an object with details of something else.
_VAGUE_IDS = _USUAL_NAMES["conversation"][-1].split()
# A column that holds only these is the speaker, whatever it is called.
_PARTIES = re.compile(
    "agent|admin|assistant|bot|caller|client|customer|human|operator|system|user|visitor"
    "|inbound|outbound|incoming|outgoing"
)
_NUMBER = re.compile(r"\s*[-+$€£]?\d[\d.,:/ T-]*[%Z€]?\s*")
_MAX_USUAL_LENGTH = 60
_FEW_VALUES = 5
_NAMES_SHOWN = 20


@dataclass(frozen=True, slots=True)
class Columns:
    """The column of each role. Of those that a user gives, any left out are found by name."""

    text: str | None = None
    speaker: str | None = None
    conversation: str | None = None
    act: str | None = None
    labelled: bool = False
    """Whether there must be an act column. If not, it is a column like any other."""

    @property
    def roles(self) -> list[str]:
        return [role for role in _RANKS if role != "act" or self.labelled]

    @property
    def given(self) -> dict[str, str]:
        """The roles that have a column."""
        return {role: name for role in self.roles if (name := getattr(self, role))}

    def choose(self, sample: Sample, *, flags: bool = False) -> Self:
        """The columns of this table. With `flags`, an error names options as a command has them."""
        fitting = self.candidates(sample)
        for role, names in fitting.items():
            if len(names) > 1:
                raise ambiguous(role, names, list(sample), flags=flags)
            if not names and (role in ("text", "act") or role in self.given):
                raise self.missing(role, list(sample), flags=flags)
        return self.settled(fitting)

    def settled(self, fitting: Mapping[str, Sequence[str]]) -> Self:
        """With the first column that fits each role."""
        first = {role: names[0] for role, names in fitting.items() if names}
        return type(self)(**first, labelled=self.labelled)

    def candidates(self, sample: Sample) -> dict[str, list[str]]:
        """For each role, the columns that fit it best. More than one is a tie."""
        named = {role: _named(name, sample) for role, name in self.given.items()}
        taken = {name for names in named.values() for name in names}
        free = {name: plain_name(name[:_MAX_USUAL_LENGTH]) for name in sample if name not in taken}
        return {
            role: named[role] if role in named else _usual(role, free, sample)
            for role in self.roles
        }

    def below(self, path: str) -> Self:
        """The same columns, for the records of the list at this dotted path."""
        inner = {role: name.removeprefix(f"{path}.") for role, name in self.given.items()}
        return replace(self, **inner)  # type: ignore[arg-type]

    def missing(self, role: str, names: Sequence[str], *, flags: bool) -> ColumnError:
        """The error for a role that no column fits."""
        option = option_name(f"{role}_column", flags=flags)
        present = f"The columns are {_listed(names)}."
        if not names:
            cause = f"Found no {role}, and no columns to choose from."
        elif name := self.given.get(role):
            cause = f"There is no column {name!r}, which {option} names. {present}"
        else:
            cause = f"Found no {role} column. {present} Name it with {option}."
        return ColumnError(cause, role=role, columns=names)


def ambiguous(role: str, tie: Sequence[str], names: Sequence[str], *, flags: bool) -> ColumnError:
    """The error for a role that several columns fit."""
    option = option_name(f"{role}_column", flags=flags)
    cause = f"Any of {_listed(tie)} could be the {role}. Name one with {option}."
    return ColumnError(cause, role=role, columns=names)


def option_name(name: str, *, flags: bool) -> str:
    """An option such as `text_column`, as the user would type it."""
    return f"--{name.replace('_', '-')}" if flags else f"`{name}`"


def plain_name(name: str) -> str:
    """`Conversation ID`, `conversation_id` and `conversationId` are one name."""
    return "".join(filter(str.isalnum, name)).casefold()


def is_number(value: object) -> bool:
    """Whether it is a number, a price, a date or a time, also as text."""
    return bool(_NUMBER.fullmatch(value)) if isinstance(value, str) else isinstance(value, Number)


def _named(chosen: str, names: Collection[str]) -> list[str]:
    if chosen in names:
        return [chosen]
    plain = plain_name(chosen)
    return [name for name in names if plain and plain_name(name) == plain]


def _usual(role: str, plain_names: Mapping[str, str], sample: Sample) -> list[str]:
    ranks = {
        name: _RANKS[role][plain]
        for name, plain in plain_names.items()
        if plain in _RANKS[role] and _may_hold(role, plain, sample[name])
    }
    if ranks or role != "speaker":
        best = min(ranks.values(), default=0)
        return [name for name, rank in ranks.items() if rank == best]
    parties = [name for name in plain_names if _holds_parties(sample[name])]
    return parties if len(parties) == 1 else []


def _may_hold(role: str, plain: str, values: Sequence[object]) -> bool:
    if role == "text":
        filled = [value for value in values if str(value) not in ("", "None", "nan", "<NA>")]
        # A few numbers under `text` itself may well be what somebody typed.
        enough = _FEW_VALUES if plain == "text" else 1
        return len(filled) < enough or not all(map(is_number, filled))
    if role == "conversation" and plain in _VAGUE_IDS and values:
        return not all(isinstance(value, dict | list | bool | None) for value in values)
    return True


def _holds_parties(values: Sequence[object]) -> bool:
    names = {value.strip().lower() if isinstance(value, str) else "" for value in values}
    return len(names) > 1 and all(map(_PARTIES.fullmatch, names))


def _listed(names: Sequence[str]) -> str:
    shown = [repr(name[:80]) for name in names[:_NAMES_SHOWN]]
    return ", ".join(shown + ["..."] * (len(names) > _NAMES_SHOWN))
